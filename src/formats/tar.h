#pragma once

#include <optional>
#include <string>

#include "formats/reading/scanner.h"

namespace headrace {

// Walks the files and links of a ustar, GNU or PAX archive. Throws an Error with the offset.
class TarReader {
 public:
  struct Member {
    std::string name;
    std::string link;  // The earlier member whose bytes it has, or empty.
    uint64_t size = 0;
    bool symbolic = false;  // A link with no bytes.
  };

  explicit TarReader(Scanner& scanner) : scanner_(scanner) {}

  // The scanner then stands at the member's bytes. Only peek at them.
  std::optional<Member> next();

 private:
  // Returns false at the end of the file.
  bool pass_padding();
  std::string take_text(uint64_t size, uint64_t header_offset);

  Scanner& scanner_;
  uint64_t unread_ = 0;
};

}  // namespace headrace

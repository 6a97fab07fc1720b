#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

namespace headrace {

// Cuts CSV text into records and fields.
class CsvSplitter {
 public:
  // `padded` takes the spaces around a field not to be part of it.
  CsvSplitter(char delimiter, bool padded) : delimiter_(delimiter), padded_(padded) {}

  // Takes the first record. Returns its length, or 0 if it may go on beyond `text`. Throws Error if
  // a quote never ends.
  size_t split(std::string_view text, bool at_end);
  // Valid until the next call, and while the text is.
  [[nodiscard]] const std::vector<std::string_view>& fields() const { return fields_; }
  // Up to the last that is not blank.
  [[nodiscard]] size_t width() const;

 private:
  [[nodiscard]] bool ends_field(char letter) const {
    return letter == delimiter_ || letter == '\n' || letter == '\r';
  }
  enum class Quoted : uint8_t { kYes, kNo, kUnknown };
  Quoted take_quoted(std::string_view text, bool at_end, size_t& at);

  char delimiter_;
  bool padded_;
  std::vector<std::string_view> fields_;
  std::deque<std::string> unescaped_;
};

}  // namespace headrace

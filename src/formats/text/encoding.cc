#include "formats/text/encoding.h"

#include <iconv.h>

#include "formats/reading/memory_store.h"
#include "formats/reading/scanner.h"

namespace headrace {

InputFile as_utf8(const InputFile& file, const std::string& encoding) {
  // Python's spelling of one name differs.
  iconv_t opened = iconv_open("UTF-8", encoding == "latin-1" ? "latin1" : encoding.c_str());
  if (reinterpret_cast<intptr_t>(opened) == -1) fail_argument("unknown encoding '{}'", encoding);
  const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, &iconv_close);
  std::atomic<int64_t> done = 0;
  Scanner scanner(file, done);
  const std::string_view text = text_of(scanner.peek(kMaxReadSize));
  if (text.size() >= kMaxReadSize)
    fail_data("{} is over 2 GiB, so it must be saved as UTF-8", file.path);
  Bytes result(3 * text.size());
  char* in = const_cast<char*>(text.data());  // NOLINT(*-const-cast)
  char* out = reinterpret_cast<char*>(result.data());
  size_t in_left = text.size();
  size_t out_left = result.size();
  if (!text.empty()) iconv(converter.get(), &in, &in_left, &out, &out_left);
  if (in_left > 0) fail_data("{} is not {} at byte {}", file.path, encoding, text.size() - in_left);
  result.resize(result.size() - out_left);
  result.shrink_to_fit();
  return memory_file(file.path, std::move(result));
}

}  // namespace headrace

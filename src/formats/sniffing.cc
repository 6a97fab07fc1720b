#include "formats/sniffing.h"

#include <simdjson.h>

#include "base/fail.h"
#include "formats/reading/scanner.h"
#include "formats/tfrecord_framing.h"

namespace headrace {
namespace {

using namespace std::string_view_literals;

// Two lines that are each a whole value.
bool looks_like_json_lines(std::string_view text) {
  const size_t end = text.find('\n');
  const std::string_view line = text.substr(0, end);
  simdjson::dom::parser parser;
  return end != std::string_view::npos && text.find('{', end) != std::string_view::npos &&
         parser.parse(line.data(), line.size()).error() == simdjson::SUCCESS;
}

bool is_cifar_binary(const InputFile& file) {
  constexpr uint64_t kRowBytes = 2 + 3072;
  const std::string_view name = file.name();
  return (name == "train.bin" || name == "test.bin") && file.status.size % kRowBytes == 0 &&
         file.sibling("fine_label_names.txt");
}

}  // namespace

std::string_view sniff_format(const InputFile& file, const Format* suggested) {
  if (suggested != nullptr && suggested->name == "tokens") {
    return is_cifar_binary(file) ? "cifar" : "tokens";
  }
  std::atomic<int64_t> done = 0;
  Scanner scanner(file, done, &starts_tfrecord);
  const ByteView head = scanner.peek(size_t{64} << 10);
  const std::string_view text = text_of(head);
  if (suggested != nullptr) return looks_like_json_lines(text) ? "jsonl" : suggested->name;
  if (starts_tfrecord(head)) return "tfrecord";
  struct Sign {
    size_t offset;
    std::string_view bytes;
    std::string_view format;
  };
  for (const auto& [offset, bytes, format] :
       std::initializer_list<Sign>{{0, "PAR1", "parquet"},
                                   {0, "ARROW1", "arrow"},
                                   {0, "\xFF\xFF\xFF\xFF", "arrow"},
                                   {0, "\x93NUMPY", "npy"},
                                   {0, "\x89HDF", "hdf5"},
                                   {0, "\x0A\x23\xD7\xCE", "recordio"},
                                   {0, "\0\0\x08\x03"sv, "idx"},
                                   {16, "\xDE\xC0\xEF\xBE", "lmdb"},
                                   {257, "ustar", "webdataset"}}) {
    if (text.size() > offset && text.substr(offset).starts_with(bytes)) return format;
  }
  if (text.starts_with('\x80') && (file.name() == "train" || file.name() == "test")) return "cifar";
  if (names_image(file.name())) {
    fail_argument("{} is a file of one image; give the folder that holds it", file.path);
  }
  fail_argument("{} is a file of no known format; pass format= if it is one of ours", file.path);
}

}  // namespace headrace

// Whatever the bytes of a file: an Error or some rows, and no bad access. The first byte of the
// input picks the parser. Checksums are set right, or they would hide what lies behind them.

#include <fmt/format.h>
#include <isa-l/crc.h>

#include <bit>
#include <numeric>

#include "formats/coco/annotations.h"
#include "formats/coco/masks.h"
#include "formats/datum.h"
#include "formats/npy.h"
#include "formats/patterns.h"
#include "formats/reading/memory_store.h"

namespace headrace {
namespace {

constexpr int64_t kMaxRowsRead = 16;

void read_rows(const Dataset& dataset) {
  for (int64_t row = 0; row < std::min(dataset.size(), kMaxRowsRead); ++row) {
    try {
      for (const auto& [name, value] : dataset.raw(row)) {
        if (value.is_array() && value.bytes.size() != value.shape.elements() * size_of(value.dtype))
          std::abort();
        if (value.kind == Value::Kind::kList) static_cast<void>(items_of(value));
      }
    } catch (const SampleError&) {  // NOLINT(bugprone-empty-catch): the next row may be sound.
    }
  }
}

void read_file(const char* format, ByteView bytes) {
  read_rows(open(Input{format, {memory_file("/data", {bytes.begin(), bytes.end()})}}));
}

Bytes with_tar_checksums(ByteView bytes) {
  Bytes tar(bytes.begin(), bytes.end());
  for (size_t at = 0; at + 512 <= tar.size(); at += 512) {
    if (tar[at + 257] != 'u') continue;
    std::fill_n(&tar[at + 148], 8, ' ');
    std::ranges::copy(fmt::format("{:06o}", std::accumulate(&tar[at], &tar[at] + 512, 0)),
                      &tar[at + 148]);
  }
  return tar;
}

// Records end at each byte 0xFE.
Bytes as_tfrecords(ByteView bytes) {
  Bytes file;
  const auto add_checksum = [&](size_t size) {
    const uint32_t crc =
        ~crc32_iscsi(file.data() + file.size() - size, static_cast<int>(size), ~0U);
    put<uint32_t>(file, std::rotr(crc, 15) + 0xA282EAD8);
  };
  for (size_t size = 0; !bytes.empty(); bytes = bytes.subspan(std::min(size + 1, bytes.size()))) {
    size = std::ranges::find(bytes, 0xFE) - bytes.begin();
    put<uint64_t>(file, size);
    add_checksum(sizeof(uint64_t));
    put_bytes(file, bytes.first(size));
    add_checksum(size);
  }
  return file;
}

void read_coco(ByteView bytes) {
  Scratch<uint8_t> padded;
  std::ranges::copy(bytes, padded.reset(bytes.size()));
  for (const auto& object : CocoAnnotations::parse(padded.span(), "coco").objects.items) {
    const auto [offset, size] = object.segmentation;
    Bytes mask(size_t{7} * 5);
    if (size > 0) draw_segmentation(text_of(bytes).substr(offset, size), {7, 5}, mask.data());
  }
}

void read_datum(ByteView bytes) {
  const Value message{.kind = Value::Kind::kBytes, .bytes = bytes};
  const std::vector<Column> columns = datum_columns(list_source(std::span(&message, 1)), bytes);
  if (!columns.empty()) read_rows(Dataset(columns));
}

void parse_any(uint8_t choice, ByteView bytes) {
  switch (choice) {
    case 'w':
      return read_file("webdataset", with_tar_checksums(bytes));
    case 'f':
      return read_file("tfrecord", as_tfrecords(bytes));
    case 'F':
      return read_file("tfrecord", bytes);
    case 'r':
      return read_file("recordio", bytes);
    case 'l':
      return read_file("lmdb", bytes);
    case 'c':
      return read_file("csv", bytes);
    case 'j':
      return read_file("jsonl", bytes);
    case 't':
      return read_file("text", bytes);
    case 'o':
      return read_coco(bytes);
    case 'd':
      return read_datum(bytes);
    case 'n':
      return static_cast<void>(parse_npy(bytes).copy());
    default:
      if (bytes.size() < 16) expand_braces(std::string(text_of(bytes)));
  }
}

}  // namespace
}  // namespace headrace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    if (size > 0) headrace::parse_any(data[0], {data + 1, size - 1});
  } catch (const headrace::Error&) {  // NOLINT(bugprone-empty-catch): that is the right outcome.
  }
  return 0;
}

// Changes the bytes of a small native data set behind its checksums, which a hostile file would get
// right. Reading must then give values that fit their columns, or an Error.

#include <cstdlib>
#include <fstream>

#include "base/hash.h"
#include "formats/native/shard.h"
#include "headrace/headrace.h"
#include "jpeg_oracle.h"
#include "temporary_folder.h"

namespace headrace::testing {
namespace {

using native::Catalog;
using native::Manifest;
using native::Piece;

struct Original {
  TemporaryFolder folder;
  Catalog catalog{folder.path()};
  Manifest manifest;
  std::vector<Bytes> shards;  // The data, and then the deletions.
};

Value zeros(DType dtype, const Shape& shape) {
  Value value = Value::allocate(Value::Kind::kArray, dtype, shape);
  std::fill_n(value.writable(), value.bytes.size(), 0);
  return value;
}

std::vector<native::ShardEntry*> entries_of(Manifest& manifest) {
  return {manifest.shards.data(), manifest.deletions.data()};
}

void make(Original& original) {
  const std::string& path = original.catalog.root();
  Writer writer = Writer::create(
      path, {{"image", Field::image()},
             {"label", Field::class_label({"a", "b"})},
             {"array", Field::tensor(DType::kUint16, {Shape::kRagged, Shape::kRagged})},
             {"text", Field::text()}});
  Random random(0);
  const Bytes file = make_jpeg({.size = {80, 24}, .quality = 100, .noise = 255}, random);
  for (const int64_t side : {0, 3, 40, 730, 2}) {
    writer.add_row(
        {{"image", side == 3 ? zeros(DType::kUint8, {2, 2, 3})
                             : Value::copy_of(Value::Kind::kEncodedImage, file)},
         {"label", zeros(DType::kInt64, {})},
         {"array", zeros(DType::kUint16, {side, side})},
         {"text", side == 0 ? Value{} : Value::copy_of(Value::Kind::kText, bytes_of("a"))}});
  }
  writer.commit();
  delete_rows(path, {4});
  original.manifest = original.catalog.open();
  for (const auto* entry : entries_of(original.manifest)) {
    Scratch<uint8_t> room;
    const ByteView bytes = file_store()->read({original.catalog.shard_path(entry->name)}, room);
    original.shards.emplace_back(bytes.begin(), bytes.end());
  }
}

// The input is a list of three bytes: two for a place, and one to flip there.
void change(std::span<uint8_t> bytes, ByteView input) {
  for (; input.size() >= 3; input = input.subspan(3)) {
    bytes[(input[0] + input[1] * size_t{256}) % bytes.size()] ^= input[2];
  }
}

std::span<uint8_t> bytes_at(Bytes& shard, const Piece& piece) {
  return std::span(shard).subspan(piece.offset, piece.size);
}

// Changes the footer, or one of the pages.
void change_shard(Bytes& shard, native::ShardEntry& entry, size_t which, ByteView input) {
  constexpr size_t kColumnBytes = 33;  // Each has one page.
  const std::span<uint8_t> footer = bytes_at(shard, entry.footer);
  if (const size_t column = which % (entry.columns + 1); column < entry.columns) {
    uint8_t* place = &footer[(column + 1) * kColumnBytes - sizeof(Piece)];
    Piece page;
    std::memcpy(&page, place, sizeof page);
    change(bytes_at(shard, page), input);
    page.checksum = hash64(bytes_at(shard, page));
    std::memcpy(place, &page, sizeof page);
  } else {
    change(footer, input);
  }
  entry.footer.checksum = hash64(footer);
  std::memcpy(&shard[shard.size() - sizeof(Piece)], &entry.footer, sizeof(Piece));
}

void overwrite(const std::string& path, ByteView bytes, size_t from) {
  std::fstream(path).seekp(static_cast<std::streamoff>(from)) << text_of(bytes.subspan(from));
}

template <class Action>
void unless_refused(const Action& action) try {
  action();
} catch (const Error&) {  // NOLINT(bugprone-empty-catch)
}

void read_all(const std::string& path) {
  const Dataset dataset = open(path);
  const Dataset head = dataset.slice(0, std::min<int64_t>(dataset.size(), 8));
  for (const Column& column : head.columns()) {
    unless_refused([&] { static_cast<void>(head.values(column.name)); });
    unless_refused([&] { image_sizes(head, column.name); });
    for (int64_t row = 0; row < head.size(); ++row) {
      unless_refused([&] { read_crop(head, row, column.name, {1, 1, 1, 1}); });
      unless_refused([&] {
        const Value value = read_sample(Dataset({column}), row).front().value;
        if (value.is_array() &&
            value.bytes.size() != value.shape.elements() * size_of(value.dtype)) {
          std::abort();
        }
      });
    }
  }
}

void check(ByteView input) {
  constexpr size_t kHeadBytes = 16;    // Of a manifest: the magic and the checksum.
  constexpr size_t kTailBytes = 4096;  // Of a shard: enough for its pages and its footer.
  static Original original;
  if (original.shards.empty()) make(original);
  if (input.size() < 2) return;
  const size_t target = input[0] % 4;

  Manifest manifest = original.manifest;
  const auto entries = entries_of(manifest);
  for (size_t i = 0; i < entries.size(); ++i) {
    Bytes shard = original.shards[i];
    if (target / 2 == i && target != 3)
      change_shard(shard, *entries[i], input[1], input.subspan(2));
    overwrite(original.catalog.shard_path(entries[i]->name), shard,
              shard.size() - std::min(shard.size(), kTailBytes));
  }
  Bytes file = encode(manifest);
  const std::span<uint8_t> body = std::span(file).subspan(kHeadBytes);
  if (target == 3) change(body, input.subspan(2));
  const uint64_t checksum = hash64(body);
  std::memcpy(&file[kHeadBytes - sizeof checksum], &checksum, sizeof checksum);
  overwrite(original.catalog.manifest_path(manifest.commit.version), file, 0);

  unless_refused([&] { read_all(original.catalog.root()); });
  if (input[0] >= 224) unless_refused([&] { verify(original.catalog.root()); });
}

}  // namespace
}  // namespace headrace::testing

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  headrace::testing::check({data, size});
  return 0;
}

#include "formats/native/shard.h"

#include <algorithm>

#include "base/waiting.h"
#include "dataset/block_cache.h"

namespace headrace::native {
namespace {

constexpr uint32_t kMaxPageBytes = uint32_t{64} << 20;
// The pages that may be fetched before they are known to be needed: of any shard, and of all.
constexpr uint64_t kGuessedShardBytes = uint64_t{64} << 10;
constexpr uint64_t kGuessedSetBytes = uint64_t{2} << 20;

std::shared_ptr<const Bytes> find_page(uint64_t key) {
  return std::static_pointer_cast<const Bytes>(find_block(key));
}

std::vector<PageEntry> get_pages(WireReader& in, const Field& field, int64_t all_rows) {
  const std::optional<size_t> row_bytes = dense_bytes(field);
  int64_t rows = 0;
  std::vector<PageEntry> pages = in.list([&] {
    const PageEntry page{rows, in.get<uint32_t>(), in.get<uint8_t>() != 0, in.get<Piece>()};
    const size_t size = page.piece.plain_size;
    in.require(page.rows > 0 && size <= kMaxPageBytes &&
                   (page.dense ? row_bytes && size == *row_bytes * page.rows
                               : size >= sizeof(uint32_t) * page.rows),
               "a page's size does not fit its rows");
    rows += page.rows;
    return page;
  });
  in.require(rows == all_rows, "its pages do not hold the rows that the manifest names");
  return pages;
}

}  // namespace

Bytes encode(const Footer& footer) {
  Bytes bytes;
  for (const std::vector<PageEntry>& pages : footer) {
    put_list(bytes, pages, [](Bytes& out, const PageEntry& page) {
      put<uint32_t>(out, page.rows);
      put<uint8_t>(out, page.dense);
      put<Piece>(out, page.piece);
    });
  }
  return bytes;
}

struct Shard::Index {
  Footer footer;
  std::vector<uint64_t> first_keys;  // Of each column's pages in the cache.
};

Shard::Shard(std::shared_ptr<const Catalog> catalog, std::shared_ptr<const Schema> schema,
             ShardEntry entry, size_t shards)
    : catalog_(std::move(catalog)),
      schema_(std::move(schema)),
      entry_(std::move(entry)),
      path_(catalog_->shard_path(entry_.name)),
      most_guessed_(std::max(kGuessedShardBytes, kGuessedSetBytes / shards)) {}

Shard::~Shard() { delete index_.load(); }

// The pages lie just before the footer. If they are few, one request for both saves several.
uint64_t Shard::pages_worth_guessing() const {
  constexpr uint64_t kCellBytes = 56;
  uint64_t bytes = 0;
  for (size_t i = entry_.first_column; entry_.has_column(i); ++i) {
    bytes += dense_bytes((*schema_)[i].field).value_or(kCellBytes);
  }
  bytes *= std::min<uint64_t>(entry_.rows, most_guessed_ + 1);
  return store().remote() && bytes <= most_guessed_ ? std::min(bytes, entry_.footer.offset) : 0;
}

std::shared_ptr<const Bytes> Shard::load_page(PieceReader& reader, size_t column,
                                              const PageEntry& page, uint64_t key) const {
  const ByteView plain = reader.read(page.piece, (*schema_)[column].compression);
  auto bytes = std::make_shared<const Bytes>(plain.begin(), plain.end());
  keep_block(key, bytes, bytes->size());
  return bytes;
}

const Shard::Index& Shard::index() const {
  const Index* known = index_.load(std::memory_order_acquire);
  if (known != nullptr) return *known;
  const Turn turn(this, UINT64_MAX);
  if (known = index_.load(std::memory_order_acquire); known != nullptr) return *known;
  PieceReader reader(store(), path_);
  Scratch<uint8_t> tail;
  const uint64_t tail_start = entry_.footer.offset - pages_worth_guessing();
  if (tail_start < entry_.footer.offset) {
    const uint64_t size = entry_.footer.offset - tail_start + entry_.footer.size;
    reader.lend(tail_start, store().read({path_, tail_start, size}, tail));
  }
  WireReader in(reader.read(entry_.footer, Compression::kRaw), path_);
  auto index = std::make_unique<Index>();
  for (size_t i = 0; i < entry_.columns; ++i) {
    index->footer.push_back(get_pages(in, (*schema_)[entry_.first_column + i].field, entry_.rows));
    index->first_keys.push_back(reserve_block_keys(index->footer.back().size()));
  }
  for (size_t i = 0; i < entry_.columns && tail_start < entry_.footer.offset; ++i) {
    uint64_t key = index->first_keys[i];
    for (const PageEntry& page : index->footer[i]) {
      try {
        if (page.piece.offset >= tail_start) load_page(reader, entry_.first_column + i, page, key);
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it fails only for its own rows.
      }
      ++key;
    }
  }
  index_.store(index.get(), std::memory_order_release);
  return *index.release();
}

std::pair<const PageEntry&, std::shared_ptr<const Bytes>> Shard::page(size_t column,
                                                                      int64_t row) const {
  const Index& all = index();
  const std::vector<PageEntry>& pages = all.footer[column - entry_.first_column];
  const auto found = std::ranges::upper_bound(pages, row, {}, &PageEntry::first_row) - 1;
  const uint64_t key = all.first_keys[column - entry_.first_column] + (found - pages.begin());
  std::shared_ptr<const Bytes> bytes = find_page(key);
  if (bytes) return {*found, std::move(bytes)};
  const Turn turn(this, key);
  if (bytes = find_page(key); !bytes) {
    PieceReader reader(store(), path_);
    bytes = load_page(reader, column, *found, key);
  }
  return {*found, std::move(bytes)};
}

Source::Prepared Shard::prepare(size_t column, int64_t row) const {
  const auto [entry, bytes] = page(column, row);
  return {bytes, bytes->size() / entry.rows};
}

Shard::Found Shard::cell(size_t column, int64_t row) const {
  auto [entry, owner] = page(column, row);
  const Field& field = (*schema_)[column].field;
  const ByteView bytes = *owner;
  const size_t place = row - entry.first_row;
  if (entry.dense) {
    const size_t size = entry.piece.plain_size / entry.rows;
    return {{.form = Cell::Form::kInline,
             .shape = field.shape,
             .bytes = bytes.subspan(place * size, size)},
            std::move(owner)};
  }
  const auto end_of = [&](size_t i) {
    return WireReader(bytes.subspan(i * sizeof(uint32_t)), path_).get<uint32_t>();
  };
  const ByteView cells = bytes.subspan(entry.rows * sizeof(uint32_t));
  const size_t begin = place == 0 ? 0 : end_of(place - 1);
  const size_t end = end_of(place);
  if (begin > end || end > cells.size()) fail_damaged(path_, "a cell lies outside its page");
  return {decode_cell(cells.subspan(begin, end - begin), field, path_), std::move(owner)};
}

bool Shard::copy_dense(size_t column, int64_t row, std::span<uint8_t> out) const {
  while (!out.empty()) {
    const auto [entry, bytes] = page(column, row);
    if (!entry.dense) return false;
    const size_t skipped = (row - entry.first_row) * (bytes->size() / entry.rows);
    const size_t count = std::min(out.size(), bytes->size() - skipped);
    std::copy_n(bytes->data() + skipped, count, out.data());
    out = out.subspan(count);
    row = entry.first_row + entry.rows;
  }
  return true;
}

std::optional<Piece> read_trailer(const Store& store, const std::string& path) {
  const uint64_t size = store.status(path).size;
  if (size < kShardMagic.size() + sizeof(Piece)) return std::nullopt;
  Scratch<uint8_t> bytes;
  if (text_of(store.read({path, 0, kShardMagic.size()}, bytes)) != kShardMagic) {
    return std::nullopt;
  }
  const uint64_t start = size - sizeof(Piece);
  const auto footer = WireReader(store.read({path, start}, bytes), path).get<Piece>();
  return footer.offset + footer.size == start ? std::optional(footer) : std::nullopt;
}

}  // namespace headrace::native

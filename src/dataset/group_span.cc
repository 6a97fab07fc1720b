#include "dataset/group_span.h"

#include <algorithm>
#include <cstring>
#include <map>

#include "base/fail.h"
#include "base/known_size.h"
#include "dataset/block_cache.h"

namespace headrace {
namespace {

int64_t rows_in(const GroupTable& table, int64_t group) {
  return table.layout().starts[group + 1] - table.layout().starts[group];
}

bool is_small(const Field& field) {
  return field.dense() && field.shape.elements() * size_of(field.dtype) <= 32;
}

// A source of only these rows, so that the rest can be freed.
SourcePtr part_of(const Source& source, std::span<const int32_t> rows) {
  if (source.dense_data() == nullptr) {
    std::vector<Value> values;
    values.reserve(rows.size());
    for (const int32_t row : rows) values.push_back(source.value(row, {}));
    return list_source(values);
  }
  const Value first = source.value(0, {});
  const size_t bytes = first.bytes.size();
  const Value all = Value::allocate(first.kind, first.dtype, first.shape.stacked(std::ssize(rows)));
  uint8_t* out = all.writable();
  for (const int32_t row : rows) out = std::copy_n(source.dense_data() + row * bytes, bytes, out);
  return array_source({all.bytes.data(), all.dtype, all.shape, {}, all.owner}, first.kind);
}

}  // namespace

GroupSpan::GroupSpan(const Dataset& dataset, std::vector<size_t> columns, int64_t begin,
                     std::vector<int64_t> rows)
    : dataset_(dataset),
      columns_(std::move(columns)),
      slots_(dataset.columns().size(), -1),
      begin_(begin),
      rows_(std::move(rows)),
      places_(rows_.size()) {
  for (size_t i = 0; i < columns_.size(); ++i) slots_[columns_[i]] = static_cast<int32_t>(i);
  find_places(dataset);
  thin_out();
  dense_.resize(columns_.size() * pieces_.size());
  arranged_.resize(columns_.size());
  // Holes, as in a short batch, would be gathered in vain, but do no harm.
  for (size_t i = 0; i < rows_.size() && !pieces_.empty(); ++i) {
    if (rows_[i] < 0) places_[i] = {0, 0};
  }
  // Beside larger values, a few numbers are not worth the wait for all pieces.
  const auto small = std::ranges::count_if(
      columns_, [&](size_t i) { return is_small(dataset.columns()[i].field); });
  needs_arranging_ =
      !pieces_.empty() &&
      !std::ranges::is_sorted(rows_.begin(),
                              rows_.begin() + std::min<ptrdiff_t>(std::ssize(rows_), 8)) &&
      (small == std::ssize(columns_) || small >= 16);
}

void GroupSpan::find_places(const Dataset& dataset) {
  const Source& guide = *dataset.columns()[columns_[0]].source;
  // A row's group is nearly always the one that was last seen near it.
  struct Seen {
    const Source* source = nullptr;
    int64_t first = 0;
    int64_t end = 0;
    int32_t piece = -1;
  };
  constexpr int kNearBits = 10;
  std::vector<Seen> recent(4096);
  std::map<std::pair<const GroupTable*, int64_t>, int32_t> known;
  for (size_t i = 0; i < rows_.size(); ++i) {
    if (rows_[i] < 0) continue;
    ++wanted_;
    const Source::Cell cell = guide.resolve(rows_[i]);
    Seen& seen = recent[(cell.row >> kNearBits) % recent.size()];
    if (seen.source != cell.source || cell.row < seen.first || cell.row >= seen.end) {
      const GroupTable* table = cell.source->grouped().table;
      if (table == nullptr) continue;
      const int64_t group = table->group_of(cell.row);
      const auto [found, fresh] = known.try_emplace({table, group}, pieces_.size());
      if (fresh) {
        if (rows_in(*table, group) > INT32_MAX)
          fail_data("{} has too many rows", table->location(group));
        Piece& piece = pieces_.emplace_back(Piece{table, group});
        for (const size_t column : columns_) {
          piece.columns.push_back(
              dataset.columns()[column].source->resolve(rows_[i]).source->grouped());
        }
      }
      const std::vector<int64_t>& starts = table->layout().starts;
      seen = {cell.source, starts[group], starts[group + 1], found->second};
    }
    places_[i] = {seen.piece, static_cast<int32_t>(cell.row - seen.first)};
    ++pieces_[seen.piece].uses;
  }
}

// A piece that takes little of its group keeps only that.
void GroupSpan::thin_out() {
  std::vector<bool> thin;
  bytes_ = rows_.size() * (sizeof(int64_t) + sizeof(Place));
  for (Piece& piece : pieces_) {
    uint64_t row_bytes = 0;
    std::vector<bool> counted(piece.table->layout().row_bytes.size());
    for (const Source::Grouped& each : piece.columns) {
      if (!counted[each.column]) row_bytes += piece.table->layout().row_bytes[each.column];
      counted[each.column] = true;
    }
    const int64_t rows = rows_in(*piece.table, piece.group);
    thin.push_back(piece.uses < rows - rows / 8);
    piece.group_bytes = rows * row_bytes;
    bytes_ += thin.back() ? piece.uses * row_bytes : piece.group_bytes;
  }
  if (std::ranges::count(thin, true) == 0) return;
  for (Place& place : places_) {
    if (place.piece < 0 || !thin[place.piece]) continue;
    std::vector<int32_t>& kept = pieces_[place.piece].kept;
    kept.push_back(std::exchange(place.row, static_cast<int32_t>(kept.size())));
  }
}

void GroupSpan::decode(size_t number, bool keep) {
  Piece& piece = pieces_[number];
  try {
    std::vector<size_t> wanted(piece.columns.size());
    std::ranges::transform(piece.columns, wanted.begin(), &Source::Grouped::column);
    std::ranges::sort(wanted);
    wanted.erase(std::unique(wanted.begin(), wanted.end()), wanted.end());
    // A few rows of a large table do not bring it into the cache.
    const uint64_t row_bytes = piece.group_bytes / rows_in(*piece.table, piece.group);
    keep &= row_bytes <= kKeptTableBytes / piece.table->layout().starts.back();
    std::vector<SourcePtr> sources =
        keep ? piece.table->cached(piece.group, wanted) : piece.table->decode(piece.group, wanted);
    for (SourcePtr& source : sources) {
      if (!piece.kept.empty()) source = part_of(*source, piece.kept);
    }
    for (const Source::Grouped& each : piece.columns) {
      const SourcePtr& source =
          sources[std::ranges::lower_bound(wanted, each.column) - wanted.begin()];
      const Field& field = dataset_.columns()[columns_[piece.sources.size()]].field;
      if (!each.converted && source->dense_data() != nullptr &&
          source->value(0, {}).shape == field.shape && source->value(0, {}).dtype == field.dtype) {
        dense_[piece.sources.size() * pieces_.size() + number] = source->dense_data();
      }
      piece.sources.push_back(source);
    }
  } catch (const std::exception&) {
    piece.error = std::current_exception();
  }
}

// The pieces of a column are first copied end to end, which brings them into the cache in order.
void GroupSpan::arrange(BufferPool& pool) try {
  std::vector<uint32_t> firsts = {0};
  for (const Piece& piece : pieces_) {
    if (piece.error || piece.sources[0]->size() > INT32_MAX - int64_t{firsts.back()}) return;
    firsts.push_back(firsts.back() + static_cast<uint32_t>(piece.sources[0]->size()));
  }
  if (std::ranges::any_of(places_, [](const Place& place) { return place.piece < 0; })) return;
  std::vector<uint32_t> picks(places_.size());
  std::ranges::transform(places_, picks.begin(),
                         [&](const Place& place) { return firsts[place.piece] + place.row; });
  Scratch<uint8_t> joined;
  for (size_t slot = 0; slot < columns_.size(); ++slot) {
    const auto starts = std::span(dense_).subspan(slot * pieces_.size(), pieces_.size());
    const Field& field = dataset_.columns()[columns_[slot]].field;
    if (!is_small(field) || std::ranges::count(starts, nullptr) > 0) continue;
    const size_t row_bytes = field.shape.elements() * size_of(field.dtype);
    const uint8_t* from = joined.reset(firsts.back() * row_bytes);
    const std::shared_ptr<uint8_t> memory = pool.acquire(rows_.size() * row_bytes);
    Value all{Value::Kind::kArray,
              field.dtype,
              field.shape.stacked(std::ssize(rows_)),
              {memory.get(), rows_.size() * row_bytes},
              memory};
    for (size_t i = 0; i < pieces_.size(); ++i) {
      std::copy_n(starts[i], (firsts[i + 1] - firsts[i]) * row_bytes,
                  joined.data() + firsts[i] * row_bytes);
      pieces_[i].sources[slot].reset();
    }
    with_size(row_bytes, [from, all_picks = std::span(picks), out = all.writable()](auto bytes) {
      for (size_t i = 0; i < all_picks.size(); ++i)
        std::memcpy(out + i * bytes, from + all_picks[i] * size_t{bytes}, bytes);
    });
    arranged_[slot] = std::move(all);
  }
} catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the pieces will do.
}

std::optional<Value> GroupSpan::value(int64_t index, size_t column) const {
  const Place place = places_[index - begin_];
  if (place.piece < 0 || slots_[column] < 0) return std::nullopt;
  if (const Value& all = arranged_[slots_[column]]; all.is_array()) return all.row(index - begin_);
  const Piece& piece = pieces_[place.piece];
  if (piece.error) std::rethrow_exception(piece.error);
  return piece.sources[slots_[column]]->value(place.row, {});
}

bool GroupSpan::gather(int64_t index, size_t count, size_t column, const Field& field,
                       uint8_t* out) const {
  if (slots_[column] < 0) return false;
  const size_t row_bytes = field.shape.elements() * size_of(field.dtype);
  const Value& all = arranged_[slots_[column]];
  if (all.is_array()) {
    std::copy_n(all.bytes.data() + (index - begin_) * row_bytes, count * row_bytes, out);
    return true;
  }
  const uint8_t* const* starts = dense_.data() + slots_[column] * pieces_.size();
  return with_size(row_bytes, [=, places = &places_[index - begin_]](auto bytes) {
    for (size_t i = 0; i < count; ++i) {
      const auto [piece, row] = places[i];
      if (piece < 0 || starts[piece] == nullptr) return false;
      std::memcpy(out + i * bytes, starts[piece] + row * size_t{bytes}, bytes);
    }
    return true;
  });
}

}  // namespace headrace

#include "loader/dense_batch.h"

#include <algorithm>

#include "base/clock.h"
#include "base/numbers.h"

namespace headrace {
namespace {

// The indexes of a batch that lie in one span.
struct SpanPart {
  std::shared_ptr<const GroupSpan> span;
  int64_t index;
  int64_t count;
};

bool needs_no_worker(const Field& field) {
  using Kind = Field::Kind;
  return field.dense() || field.kind == Kind::kTensor || field.kind == Kind::kText ||
         field.kind == Kind::kBytes || field.kind == Kind::kJson;
}

// Text, ragged arrays and columns with holes. Empty if the values need more than to be listed.
std::optional<ValueColumn> listed(const Loader::Shared& shared, size_t number,
                                  std::span<const SpanPart> parts) {
  constexpr uint64_t kLongRowBytes = 4096;
  const Column& column = shared.dataset.columns()[number];
  const bool lends = shared.options.memory == 0 && !column.field.dense() &&
                     column.source->traits().row_bytes > kLongRowBytes;
  ValueColumn result{column.name, {}, {}};
  for (const auto& [span, first, count] : parts) {
    for (int64_t index = first; index < first + count; ++index) {
      const std::optional<Value> stored = span->value(index, number);
      if (!stored) return std::nullopt;
      const Source::Cell cell = column.source->resolve(span->rows(index, 1)[0]);
      Value value = cell.source->from_group(cell.row, *stored);
      // Arrays are copied, since users may change them.
      if (lends && !value.owner && !value.is_array() && value.bytes.data() == stored->bytes.data())
        value.owner = span->source_of(index, number);
      result.list.push_back(value.owner ? value : value.copy());
    }
  }
  const Value& first = result.list.front();
  const bool stacks =
      !column.field.shape.ragged() && std::ranges::all_of(result.list, [&](const Value& each) {
        return each.is_array() && each.dtype == first.dtype && each.shape == first.shape;
      });
  if (!stacks) return result;
  const Value all = Value::allocate(first.kind, first.dtype, first.shape.stacked(result.size()));
  uint8_t* out = all.writable();
  for (const Value& each : result.list) out = std::ranges::copy(each.bytes, out).out;
  return ValueColumn{column.name, all, {}};
}

// Empty unless all of its values lie in plain arrays.
std::optional<ValueColumn> stacked(Loader::Shared& shared, size_t number,
                                   std::span<const SpanPart> parts, int64_t size) {
  const auto& [name, field, source] = shared.dataset.columns()[number];
  if (!field.dense()) return std::nullopt;
  const size_t row_bytes = field.shape.elements() * size_of(field.dtype);
  const std::shared_ptr<uint8_t> memory = shared.pool.acquire(row_bytes * size);
  for (const auto& [span, index, count] : parts) {
    uint8_t* out = memory.get() + (index - parts.front().index) * row_bytes;
    if (!span->gather(index, count, number, field, out)) return std::nullopt;
  }
  const ByteView bytes(memory.get(), row_bytes * size);
  return ValueColumn{
      name, {Value::Kind::kArray, field.dtype, field.shape.stacked(size), bytes, memory}, {}};
}

// `times` are those at which it was begun and its rows were at hand.
void deliver(const Loader::Shared& shared, std::vector<ValueColumn> columns,
             std::span<const int64_t> rows, std::pair<double, double> times, Batch& batch) {
  batch.size = std::ssize(rows);
  if (shared.options.with_index)
    columns.push_back({"index", array_of<int64_t>(rows, DType::kInt64, {batch.size}), {}});
  batch.columns = std::move(columns);
  batch.times.ready = now();
  batch.times.read = times.second - times.first;
  batch.times.transform = batch.times.ready - times.second;
}

}  // namespace

bool makes_dense_batches(const Loader::Shared& shared) {
  // With fewer, to go sample by sample costs little, and hides the latency of a disk.
  constexpr int kManyNumbers = 8;
  const Source::Traits traits = shared.dataset.traits();
  const std::vector<Column>& columns = shared.dataset.columns();
  const std::vector<ColumnTransforms>& phases = shared.options.phases;
  const auto numbers = std::ranges::count_if(columns, [](const Column& column) {
    return column.field.dense() && column.field.shape.size() == 0;
  });
  return (traits.grouping != 0 || (!traits.remote && numbers >= kManyNumbers)) &&
         !shared.memory_cache && phases.size() <= 1 && (phases.empty() || phases[0].empty()) &&
         std::ranges::all_of(columns, [&](const Column& column) {
           return needs_no_worker(column.field) &&
                  column.source->traits().grouping == traits.grouping &&
                  !(shared.options.with_index && column.name == "index");
         });
}

bool take_dense_batch(const Loader::Shared& shared, const Sampler::Epoch& epoch,
                      Deal::Range positions, Batch& batch) try {
  const double start = now();
  std::vector<int64_t> rows(positions.size());
  for (size_t i = 0; i < rows.size(); ++i)
    rows[i] = epoch.draw(positions.begin + static_cast<int64_t>(i)).row;
  const Dataset picked = shared.dataset.take(rows);
  std::vector<ValueColumn> columns;
  columns.reserve(picked.columns().size() + 1);
  for (const Column& column : picked.columns()) columns.push_back(picked.values(column.name));
  deliver(shared, std::move(columns), rows, {start, now()}, batch);
  return true;
} catch (const std::exception&) {
  return false;  // The samples will say what is wrong.
}

bool gather_dense_batch(Loader::Shared& shared, GroupAhead& groups, int64_t first, int64_t size,
                        Batch& batch) try {
  const double start = now();
  std::vector<SpanPart> parts;
  for (int64_t index = first; index < first + size; index += parts.back().count) {
    // To hold two spans at once could take more than a `memory` that is given.
    if (index > first && shared.options.memory > 0) return false;
    std::shared_ptr<const GroupSpan> span = groups.span_at(index, first + size - index);
    const int64_t count = std::min(first + size, span->end()) - index;
    parts.push_back({std::move(span), index, count});
  }
  const double fetched = now();
  std::vector<ValueColumn> columns;
  for (size_t number = 0; number < shared.dataset.columns().size(); ++number) {
    std::optional<ValueColumn> column = stacked(shared, number, parts, size);
    if (!column) column = listed(shared, number, parts);
    if (!column) return false;
    columns.push_back(*std::move(column));
  }
  std::vector<int64_t> rows;
  for (const auto& [span, index, count] : parts) {
    const std::span<const int64_t> own = span->rows(index, count);
    rows.insert(rows.end(), own.begin(), own.end());
  }
  deliver(shared, std::move(columns), rows, {start, fetched}, batch);
  for (const SpanPart& part : parts) groups.release(part.index, part.count);
  return true;
} catch (const std::exception&) {
  return false;  // The samples will say what is wrong.
}

}  // namespace headrace

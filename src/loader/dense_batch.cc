#include "loader/dense_batch.h"

#include <algorithm>

#include "base/clock.h"

namespace headrace {

bool makes_dense_batches(const Loader::Shared& shared) {
  const uint64_t grouping = shared.dataset.traits().grouping;
  const std::vector<ColumnTransforms>& phases = shared.options.phases;
  return grouping != 0 && !shared.memory_cache && phases.size() <= 1 &&
         (phases.empty() || phases[0].empty()) &&
         std::ranges::all_of(shared.dataset.columns(), [&](const Column& column) {
           return column.field.dense() && column.source->traits().grouping == grouping &&
                  !(shared.options.with_index && column.name == "index");
         });
}

bool gather_dense_batch(Loader::Shared& shared, GroupAhead& groups, int64_t first, int64_t size,
                        Batch& batch) try {
  struct Part {
    std::shared_ptr<const GroupSpan> span;
    int64_t index;
    int64_t count;
  };
  const double start = now();
  std::vector<Part> parts;
  for (int64_t index = first; index < first + size; index += parts.back().count) {
    // To hold two spans at once could take more than a `memory` that is given.
    if (index > first && shared.options.memory > 0) return false;
    std::shared_ptr<const GroupSpan> span = groups.span_at(index, first + size - index);
    const int64_t count = std::min(first + size, span->end()) - index;
    parts.push_back({std::move(span), index, count});
  }
  const double fetched = now();
  std::vector<ValueColumn> columns;
  for (const auto& [name, field, source] : shared.dataset.columns()) {
    const size_t row_bytes = field.shape.elements() * size_of(field.dtype);
    const std::shared_ptr<uint8_t> memory = shared.pool.acquire(row_bytes * size);
    for (const auto& [span, index, count] : parts) {
      if (!span->gather(index, count, columns.size(), field,
                        memory.get() + (index - first) * row_bytes))
        return false;
    }
    const ByteView bytes(memory.get(), row_bytes * size);
    columns.push_back(
        {name, {Value::Kind::kArray, field.dtype, field.shape.stacked(size), bytes, memory}, {}});
  }
  if (shared.options.with_index) {
    const Value rows = Value::allocate(Value::Kind::kArray, DType::kInt64, {size});
    for (const auto& [span, index, count] : parts) {
      std::ranges::copy(span->rows(index, count), rows.writable<int64_t>() + (index - first));
    }
    columns.push_back({"index", rows, {}});
  }
  for (const Part& part : parts) groups.release(part.index, part.count);
  batch.size = size;
  batch.columns = std::move(columns);
  batch.times.ready = now();
  batch.times.read = fetched - start;
  batch.times.transform = batch.times.ready - fetched;
  return true;
} catch (const std::exception&) {
  return false;  // The samples will say what is wrong.
}

}  // namespace headrace

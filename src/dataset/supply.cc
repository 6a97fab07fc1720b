#include "dataset/supply.h"

#include <algorithm>

namespace headrace {

Supply::Supply(const Dataset& dataset, ReadAhead::Plan plan, int decoders) {
  const Source::Traits traits = dataset.traits();
  const bool reads = std::ranges::any_of(dataset.columns(), [](const Column& column) {
    const Source::Traits own = column.source->traits();
    return own.stored && own.grouping == 0;
  });
  if (reads && traits.grouping != 0) plan.memory /= 2;
  if (reads || traits.grouping == 0) reads_.emplace(dataset, plan);
  if (traits.grouping == 0) return;
  plan.reads = traits.remote ? std::max(4 * decoders, 16) : decoders;
  groups_.emplace(dataset, std::move(plan));
}

Fetched Supply::take(int64_t index) {
  Fetched fetched = reads_ ? reads_->take(index) : Fetched();
  if (groups_) fetched.span = groups_->span_at(index);
  if (groups_ && fetched.span) groups_->release(fetched.index = index);
  return fetched;
}

int64_t rows_to_group_end(std::span<const int64_t> group_starts, int64_t row, int64_t most) {
  const auto next = std::ranges::upper_bound(group_starts, row);
  if (next == group_starts.end()) return most;
  return std::max(*next, std::ranges::upper_bound(group_starts, row + most)[-1]) - row;
}

}  // namespace headrace

#include "loader/steps.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "base/machine.h"
#include "dataset/block_cache.h"

namespace headrace {
namespace {

// By default there is room for the largest window, which has one and a half times the usual rows.
// Groups are freed only with their whole window, so they get room for two, and for decoding.
uint64_t memory_for(const Loader::Shared& shared, const std::optional<Blocks>& blocks) {
  if (shared.options.memory > 0) return shared.ahead_bytes - shared.ahead_bytes / 8;
  const Source::Traits traits = shared.dataset.traits();
  const auto rows = static_cast<double>(shared.dataset.size());
  double held = blocks ? std::min(1.5 * static_cast<double>(blocks->window), rows) : 0;
  double bytes = 1.3 * held * static_cast<double>(traits.row_bytes + 256);
  if (traits.grouping != 0) {
    // An order that has no windows decodes each group for each span, so it gets all that is to
    // spare.
    if (!blocks && (shared.options.order.shuffle || shared.options.order.with_replacement()))
      held = rows;
    const double group =
        rows / static_cast<double>(std::max<size_t>(shared.group_starts.size(), 2) - 1);
    bytes =
        (2 * held + (3 * shared.threads + 2) * group) * static_cast<double>(traits.row_bytes + 16);
  }
  return std::max(shared.ahead_bytes,
                  static_cast<uint64_t>(std::min(bytes, static_cast<double>(usable_memory()) / 4)));
}

// A table that fits the cache of blocks is decoded once, unless memory is rationed or
// several processes would each keep it.
bool keeps_groups(const Loader::Shared& shared, const Steps& steps) {
  const uint64_t rows = std::max<int64_t>(shared.dataset.size(), 1);
  return shared.options.memory == 0 && !shared.memory_cache && steps.stride == 1 &&
         shared.dataset.traits().row_bytes <= kKeptTableBytes / rows;
}

// The rows from an index on, up to the end of a window.
class RowsOfSteps {
 public:
  RowsOfSteps(const Loader::Shared& shared, Steps steps)
      : shared_(&shared), steps_(std::move(steps)) {}

  std::vector<int64_t> operator()(int64_t first, int64_t most) const {
    std::vector<int64_t> rows;
    std::optional<int64_t> window_end;
    while (std::ssize(rows) < most) {
      const int64_t index = first + std::ssize(rows);
      const Deal::Range batch =
          steps_.deal.batch(steps_.first_step + index / steps_.batch_size * steps_.stride);
      const int64_t position = batch.begin + index % steps_.batch_size;
      if (position >= batch.end) {
        rows.push_back(-1);
        continue;
      }
      if (!window_end) window_end = end_of_window(position, most);
      const int64_t count =
          std::min(std::min(batch.end, *window_end) - position, most - std::ssize(rows));
      if (count <= 0) break;
      rows.resize(rows.size() + count);
      steps_.epoch.rows(position, std::span(rows).last(count));
    }
    if (const MemoryCache* cache = shared_->memory_cache.get()) {
      std::ranges::replace_if(rows, [&](int64_t row) { return row >= 0 && cache->has(row); }, -1);
    }
    return rows;
  }

 private:
  [[nodiscard]] int64_t end_of_window(int64_t position, int64_t most) const {
    const OrderOptions& order = shared_->options.order;
    if (steps_.blocks) return steps_.epoch.window_end(position);
    if (order.shuffle || order.with_replacement() || shared_->group_starts.empty())
      return INT64_MAX;
    return position + rows_to_group_end(shared_->group_starts, position,
                                        std::min(most / 4, 32 * steps_.batch_size));
  }

  const Loader::Shared* shared_;
  Steps steps_;
};

}  // namespace

std::unique_ptr<Supply> supply_for(const Loader::Shared& shared, const Steps& steps,
                                   int64_t first_index) {
  const auto stride = static_cast<int>(steps.stride);
  const int64_t count = divide_up<int64_t>(steps.deal.steps() - steps.first_step, stride);
  const int reads = std::max(std::clamp(64 * shared.threads, 128, 512) / stride, 16);
  const ReadAhead::Plan plan{first_index,
                             count * steps.batch_size,
                             RowsOfSteps(shared, steps),
                             memory_for(shared, steps.blocks) / stride,
                             reads,
                             steps.batch_size <= reads ? steps.batch_size : 0,
                             keeps_groups(shared, steps)};
  return std::make_unique<Supply>(shared.dataset, plan, std::max(shared.threads / stride, 1));
}

}  // namespace headrace

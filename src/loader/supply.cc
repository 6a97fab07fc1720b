#include "loader/supply.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "base/machine.h"

namespace headrace {
namespace {

// By default there is room for the largest window, which has one and a half times the usual rows.
uint64_t memory_for(const Loader::Shared& shared, const std::optional<Blocks>& blocks) {
  if (shared.options.memory > 0) return shared.ahead_bytes - shared.ahead_bytes / 4;
  if (!blocks) return shared.ahead_bytes;
  const double window = std::min(1.5 * static_cast<double>(blocks->window),
                                 static_cast<double>(shared.dataset.size()));
  const double bytes = 1.3 * window * static_cast<double>(shared.dataset.traits().row_bytes + 256);
  return std::max(shared.ahead_bytes,
                  static_cast<uint64_t>(std::min(bytes, static_cast<double>(usable_memory()) / 4)));
}

}  // namespace

std::unique_ptr<ReadAhead> read_ahead_for(const Loader::Shared& shared, const Steps& steps,
                                          int64_t first_index) {
  const int64_t batch_size = std::min(shared.options.order.batch_size, shared.sampler.epoch_size());
  const auto wanted = [steps, batch_size,
                       cache = shared.memory_cache.get()](int64_t index) -> ReadAhead::Wanted {
    const Deal::Range batch =
        steps.deal.batch(steps.first_step + index / batch_size * steps.stride);
    const int64_t position = batch.begin + index % batch_size;
    if (position >= batch.end) return {};
    const int64_t row = steps.epoch.draw(position).row;
    if (cache != nullptr && cache->has(row)) return {};
    return {row, steps.epoch.window(position)};
  };
  const int64_t count = divide_up(steps.deal.steps() - steps.first_step, steps.stride);
  const int reads = std::clamp(64 * shared.threads, 128, 512) / static_cast<int>(steps.stride);
  return std::make_unique<ReadAhead>(
      shared.dataset,
      ReadAhead::Plan{first_index, count * batch_size, wanted,
                      memory_for(shared, steps.blocks) / steps.stride, std::max(reads, 16)});
}

}  // namespace headrace

#include "order/grouper.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "order/permutation.h"

namespace headrace {

std::vector<int64_t> Grouper::sorted_pool(const Stretch& pool, const Fill& fill) const {
  std::vector<int64_t> items(pool.end - pool.begin);
  std::vector<int64_t> rows(items.size());
  fill(pool.begin, items, rows);
  // Parts of batches at either end stay as they are, so what drop_last leaves out is still random.
  const int64_t size = pool.batch_size;
  const int64_t first = round_up(pool.begin, size) - pool.begin;
  const int64_t batches = std::max<int64_t>(std::ssize(items) - first, 0) / size;
  std::vector<std::pair<double, int64_t>> sorted(batches * size);
  for (int64_t i = 0; i < std::ssize(sorted); ++i)
    sorted[i] = {(*values_)[rows[first + i]], first + i};
  std::ranges::sort(sorted);
  std::vector<int64_t> result = items;
  const Permutation order(std::max<int64_t>(batches, 1),
                          make_key({pool.key, static_cast<uint64_t>(pool.begin)}));
  for (int64_t batch = 0; batch < batches; ++batch) {
    const int64_t from = (shuffles_ ? order[batch] : batch) * size;
    for (int64_t i = 0; i < size; ++i)
      result[first + batch * size + i] = items[sorted[from + i].second];
  }
  return result;
}

size_t Grouper::items(const Stretch& stretch, int64_t draw, std::span<int64_t> out,
                      const Fill& fill) {
  constexpr int64_t kPoolBatches = 64;
  constexpr int64_t kMaxPoolItems = 1 << 20;
  constexpr size_t kLatestPools = 8;
  const int64_t size =
      stretch.batch_size * std::clamp<int64_t>(kMaxPoolItems / stretch.batch_size, 1, kPoolBatches);
  const int64_t start = draw - draw % size;
  const Stretch pool{stretch.key, std::max(start, stretch.begin),
                     std::min(start + size, stretch.end), stretch.batch_size};
  const Name name{pool.key, pool.begin};

  const std::scoped_lock lock(mutex_);
  auto found = pools_.find(name);
  if (found == pools_.end()) {
    found = pools_.emplace(name, sorted_pool(pool, fill)).first;
    kept_items_ += std::ssize(found->second);
    oldest_first_.push_back(name);
    for (; pools_.size() > kLatestPools && kept_items_ > spare_items_; oldest_first_.pop_front())
      kept_items_ -= std::ssize(pools_.extract(oldest_first_.front()).mapped());
  }
  const size_t count = std::min<size_t>(out.size(), pool.end - draw);
  std::copy_n(found->second.begin() + (draw - pool.begin), count, out.begin());
  return count;
}

}  // namespace headrace

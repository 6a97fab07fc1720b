#include "order/sampler.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/fail.h"
#include "base/hash.h"

namespace headrace {
namespace {

// Keeps the keys of different purposes apart.
enum Purpose : uint8_t { kShuffle, kRow, kReplacement, kStandIn, kGroup };

void check(int64_t rows, const OrderOptions& options) {
  if (options.batch_size < 1 || options.batch_size > kMaxBatchSize) {
    fail_argument("batch_size must be from 1 to {}, not {}", kMaxBatchSize, options.batch_size);
  }
  if (options.world_size < 1 || options.world_size > kMaxWorldSize || options.rank < 0 ||
      options.rank >= options.world_size) {
    fail_argument("there is no rank {} in a world of size {}", options.rank, options.world_size);
  }
  if (options.epoch_size && (*options.epoch_size < 1 || *options.epoch_size > int64_t{1} << 62)) {
    fail_argument("epoch_size must be from 1 to 2**62, not {}", *options.epoch_size);
  }
  if (options.shuffle_window &&
      (*options.shuffle_window < 1 || *options.shuffle_window > int64_t{1} << 61)) {
    fail_argument("shuffle_window must be from 1 to 2**61, not {}", *options.shuffle_window);
  }
  if (options.shuffle_kind == ShuffleKind::kBlocks && options.with_replacement()) {
    fail_argument("weights and epoch_size draw single rows, so they cannot shuffle blocks");
  }
  if (options.epoch_size && rows == 0) fail_argument("cannot draw from an empty data set");
  if (!options.weights.empty() && std::ssize(options.weights) != rows) {
    fail_argument("there are {} weights for {} rows", options.weights.size(), rows);
  }
  if (options.group_by && (std::ssize(*options.group_by) != rows ||
                           !std::ranges::all_of(*options.group_by, [](double value) {
                             return std::isfinite(value);
                           }))) {
    fail_argument("group_by needs a finite number for each of the {} rows", rows);
  }
}

}  // namespace

Sampler::Sampler(int64_t rows, const OrderOptions& options, std::vector<int64_t> groups)
    : rows_(rows),
      epoch_size_(options.epoch_size.value_or(rows)),
      groups_(std::move(groups)),
      dealing_{0, options.batch_size, options.world_size, options.drop_last, options.even_steps},
      rank_(options.rank),
      shuffle_(options.shuffle),
      replacement_(options.with_replacement()),
      group_by_(options.group_by) {
  check(rows, options);
  if (group_by_) weights_fingerprint_ = hash64(bytes_of_items(*group_by_), kGroup);
  if (options.weights.empty()) return;
  double sum = 0;
  cumulative_weights_.reserve(rows);
  for (const double weight : options.weights) {
    sum += weight;
    if (!(weight >= 0) || !std::isfinite(sum)) {
      fail_argument("weights must be finite and not negative, but that of row {} is {}",
                    cumulative_weights_.size(), weight);
    }
    cumulative_weights_.push_back(sum);
  }
  if (sum == 0) fail_argument("the weights are all zero");
  for (double& weight : cumulative_weights_) weight /= sum;
  weights_fingerprint_ ^= hash64(bytes_of_items(options.weights));
}

std::string_view Sampler::kind() const {
  if (replacement_) return "replacement";
  return shuffle_ ? "exact" : "none";
}

Progress::Place Sampler::dealt(Progress::Place place, const std::optional<Blocks>& blocks) const {
  std::vector<Dealing>& dealings = place.dealings;
  if (!blocks) {
    if (group_by_ && (dealings.empty() || place.position == 0)) dealings = {dealing_};
    return place;
  }
  if (!dealings.empty() && dealings.back().start == place.position) dealings.pop_back();
  Dealing own = dealing_;
  own.start = dealings.empty() ? 0 : dealings.back().start;
  if (dealings.empty() || dealings.back() != own) dealings.emplace_back(own).start = place.position;
  return place;
}

Sampler::Epoch Sampler::epoch(uint64_t seed, const Progress::Place& start,
                              const std::optional<Blocks>& blocks) const {
  Epoch epoch(*this, seed, start.epoch);
  if (blocks) {
    epoch.blocks_ =
        std::make_shared<BlockOrder>(rows_, *blocks, groups_, make_key({epoch.key_, kShuffle}),
                                     start.dealings, rank_, group_by_);
  } else if (group_by_) {
    const Dealing& first = start.dealings.front();
    check_dealing(first, epoch_size_);
    epoch.grouper_ = std::make_shared<Grouper>(group_by_, shuffle_ || replacement_);
    epoch.grouped_batch_ = first.batch_size * first.world_size;
  }
  return epoch;
}

int64_t Sampler::draw_freely(uint64_t key) const {
  Random random(key);
  if (cumulative_weights_.empty()) return random.below(rows_);
  return std::ranges::upper_bound(cumulative_weights_, random.uniform()) -
         cumulative_weights_.begin();
}

Sampler::Epoch::Epoch(const Sampler& sampler, uint64_t seed, int64_t number)
    : sampler_(&sampler),
      number_(number),
      key_(make_key({seed, static_cast<uint64_t>(number)})),
      permutation_(std::max<int64_t>(sampler.rows_, 1), make_key({key_, kShuffle})) {}

Draw Sampler::Epoch::draw(int64_t position) const {
  if (grouper_) {
    grouper_->items({make_key({key_, kGroup}), 0, sampler_->epoch_size_, grouped_batch_}, position,
                    std::span(&position, 1),
                    [this](int64_t first, std::span<int64_t> positions, std::span<int64_t> rows) {
                      std::iota(positions.begin(), positions.end(), first);
                      for (int64_t& row : rows) row = ungrouped(first++).row;
                    });
  }
  return ungrouped(position);
}

Draw Sampler::Epoch::ungrouped(int64_t position) const {
  if (sampler_->replacement_) {
    const uint64_t key = make_key({key_, kReplacement, static_cast<uint64_t>(position)});
    return {sampler_->draw_freely(key), key};
  }
  int64_t row = position;
  if (blocks_) {
    blocks_->rows(position, std::span(&row, 1));
  } else if (sampler_->shuffle_) {
    row = permutation_[position];
  }
  return {row, make_key({key_, kRow, static_cast<uint64_t>(row)})};
}

void Sampler::Epoch::rows(int64_t position, std::span<int64_t> out) const {
  if (blocks_) return blocks_->rows(position, out);
  const bool one_by_one = sampler_->replacement_ || grouper_;
  if (sampler_->shuffle_ && !one_by_one) return permutation_.fill(position, out);
  for (int64_t& row : out) row = one_by_one ? draw(position++).row : position++;
}

Draw Sampler::Epoch::stand_in(int64_t position, int64_t attempt) const {
  const uint64_t place = make_key({key_, kStandIn, static_cast<uint64_t>(position)});
  const uint64_t key = make_key({place, static_cast<uint64_t>(attempt)});
  if (!sampler_->cumulative_weights_.empty()) return {sampler_->draw_freely(key), key};
  // No row comes twice before all have come, so a lone sound row is found.
  return {Permutation(sampler_->rows_, place)[attempt % sampler_->rows_], key};
}

}  // namespace headrace

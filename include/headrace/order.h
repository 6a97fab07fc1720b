#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace headrace {

inline constexpr int64_t kMaxBatchSize = int64_t{1} << 31;
inline constexpr int kMaxWorldSize = 1 << 20;

// kExact is a permutation of all rows. kBlocks shuffles blocks of neighbouring rows, and then the
// rows in a window. kAuto takes blocks where single rows are costly to read.
enum class ShuffleKind : uint8_t { kAuto, kExact, kBlocks };

// Which samples come when.
struct OrderOptions {
  int64_t batch_size = 1;  // On each rank.
  bool shuffle = false;
  ShuffleKind shuffle_kind = ShuffleKind::kAuto;
  std::optional<int64_t> shuffle_window;  // In rows, for each rank.
  uint64_t seed = 0;
  bool drop_last = false;
  int rank = 0;
  int world_size = 1;
  // Whether the tail of an epoch is spread so that all ranks take the same number of steps.
  bool even_steps = true;
  // Either of these makes an epoch a series of independent draws, with replacement.
  std::vector<double> weights;  // One for each row.
  std::optional<int64_t> epoch_size;
  // If set, a value for each row. Each batch then holds rows whose values are close.
  std::shared_ptr<const std::vector<double>> group_by;

  [[nodiscard]] bool with_replacement() const { return epoch_size || !weights.empty(); }
};

// The sizes of a shuffle of blocks, in rows.
struct Blocks {
  int64_t rows = 1;
  int64_t window = 1;
};

// How the positions of an epoch from `start` on were dealt to ranks.
struct Dealing {
  int64_t start = 0;
  int64_t batch_size = 1;
  int world_size = 1;
  bool drop_last = false;
  bool even_steps = true;

  bool operator==(const Dealing&) const = default;
};

// Where a run stands. An epoch is one sequence of draws that all ranks work through from the
// front, so a count says which have been delivered, whatever the ranks and the batch size were.
struct LoaderState {
  uint64_t seed = 0;
  int64_t epoch = 0;
  int64_t position = 0;
  // Under a shuffle of blocks, ranks own rows, so the count needs each way in which it was reached.
  // Under `group_by` alone, it needs the first, whose batches the order was made for.
  std::optional<Blocks> blocks = {};
  std::vector<Dealing> dealings = {};

  // What must be the same for the position to mean the same.
  std::string shuffle;  // "none", "exact", "blocks" or "replacement".
  int64_t rows = 0;
  int64_t epoch_size = 0;
  uint64_t dataset_fingerprint = 0;
  uint64_t weights_fingerprint = 0;  // And of `group_by`.
};

}  // namespace headrace

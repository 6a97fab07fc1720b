#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace headrace {

// Which samples come when.
struct OrderOptions {
  int64_t batch_size = 1;  // On each rank.
  bool shuffle = false;
  uint64_t seed = 0;
  bool drop_last = false;
  int rank = 0;
  int world_size = 1;
  // Whether the tail of an epoch is spread so that all ranks take the same number of steps.
  bool even_steps = true;
  // Either of these makes an epoch a series of independent draws, with replacement.
  std::vector<double> weights;  // One for each row.
  std::optional<int64_t> epoch_size;
};

// Where a run stands. An epoch is one sequence of draws that all ranks work through from the
// front, so a count says which have been delivered, whatever the ranks and the batch size were.
struct LoaderState {
  uint64_t seed = 0;
  int64_t epoch = 0;
  int64_t position = 0;

  // What must be the same for the position to mean the same.
  std::string shuffle;  // "none", "exact" or "replacement".
  int64_t rows = 0;
  int64_t epoch_size = 0;
  uint64_t dataset_fingerprint = 0;
  uint64_t weights_fingerprint = 0;
};

}  // namespace headrace

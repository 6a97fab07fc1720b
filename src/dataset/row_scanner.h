#pragma once

#include <numeric>
#include <optional>

#include "base/machine.h"
#include "dataset/sample_reader.h"
#include "dataset/supply.h"

namespace headrace {

// Reads rows one after another, and those that are remote or in groups ahead of need.
class RowScanner {
 public:
  RowScanner(Dataset dataset, int64_t begin, int64_t end) : dataset_(std::move(dataset)) {
    constexpr uint64_t kMemory = uint64_t{64} << 20;
    constexpr int kReads = 64;
    const Source::Traits traits = dataset_.traits();
    if ((!traits.remote && traits.grouping == 0) || begin == end) return;
    const auto rows = [starts = dataset_.heaviest().source->group_starts()](int64_t first,
                                                                            int64_t most) {
      std::vector<int64_t> all(
          starts.empty() ? most : std::min(most, rows_to_group_end(starts, first, most / 4)));
      std::iota(all.begin(), all.end(), first);
      return all;
    };
    supply_.emplace(dataset_, ReadAhead::Plan{begin, end, rows, kMemory, kReads}, usable_cores());
  }

  // Takes each row in turn. The sample is valid until the next call.
  const Sample& read(int64_t row) {
    if (supply_) fetched_ = supply_->take(row);
    reader_.read(dataset_, row, sample_, fetched_);
    return sample_;
  }

 private:
  Dataset dataset_;
  std::optional<Supply> supply_;
  Fetched fetched_;
  SampleReader reader_;
  Sample sample_;
};

}  // namespace headrace

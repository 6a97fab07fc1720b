#pragma once

#include <optional>

#include "dataset/read_ahead.h"
#include "dataset/sample_reader.h"

namespace headrace {

// Reads rows one after another, and remote ones ahead of need.
class RowScanner {
 public:
  RowScanner(Dataset dataset, int64_t begin, int64_t end) : dataset_(std::move(dataset)) {
    constexpr uint64_t kMemory = uint64_t{64} << 20;
    constexpr int kReads = 64;
    if (!dataset_.traits().remote) return;
    const auto wanted = [](int64_t row) { return ReadAhead::Wanted{row}; };
    ahead_.emplace(dataset_, ReadAhead::Plan{begin, end, wanted, kMemory, kReads});
  }

  // Takes each row in turn. The sample is valid until the next call.
  const Sample& read(int64_t row) {
    if (ahead_) fetched_ = ahead_->take(row);
    reader_.read(dataset_, row, sample_, fetched_);
    return sample_;
  }

 private:
  Dataset dataset_;
  std::optional<ReadAhead> ahead_;
  Fetched fetched_;
  SampleReader reader_;
  Sample sample_;
};

}  // namespace headrace

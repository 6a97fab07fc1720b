#pragma once

#include <exception>
#include <vector>

#include "dataset/supply.h"
#include "headrace/loader.h"

namespace headrace {

// The making of one sample of a batch.
struct Job : HostSample {
  enum class Status : uint8_t { kNew, kAtHost, kDone, kSkipped, kFailed };

  Status status = Status::kNew;
  int64_t position = 0;      // In the epoch.
  bool must_fill = false;    // Whether other rows stand in for a bad one.
  Supply* supply = nullptr;  // Until its row has been taken from there.
  int64_t index_ahead = 0;
  std::vector<Skipped> skipped;
  std::exception_ptr error;  // Under kFailed.
};

}  // namespace headrace

#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "dataset/fetched.h"

namespace headrace {

// Fetches rows whose order is known, on threads that each wait for one read, so that many are in
// flight whatever the store is.
//
// It looks at a span of the order at a time, and cuts the span's rows into runs of neighbours. Runs
// are fetched in the order in which they are first needed, while there is memory for them.
class ReadAhead {
 public:
  struct Plan {
    int64_t begin = 0;
    int64_t end = 0;
    // The rows from an index on: at least one and at most `most`, but none beyond the end of a
    // window. A negative one stands for none. Any thread may call it.
    std::function<std::vector<int64_t>(int64_t index, int64_t most)> rows;
    uint64_t memory = 0;
    int reads = 0;  // The most that are in flight.
    // The first so many rows are fetched before their neighbours, so that they come soon.
    int64_t urgent = 0;
    bool keeps_groups = false;  // Whether decoded groups stay for later epochs.
  };

  ReadAhead(Dataset dataset, Plan plan);
  ReadAhead(const ReadAhead&) = delete;
  ReadAhead& operator=(const ReadAhead&) = delete;
  // Ends the reads, and waits for its threads.
  ~ReadAhead();

  // Waits for a row, or throws the StoreError of its read. The result may be empty, and the caller
  // then reads for itself. Take each index that has a row once, roughly in order, from any thread.
  Fetched take(int64_t index);

 private:
  class State;
  std::shared_ptr<State> state_;
};

}  // namespace headrace

#pragma once

#include <atomic>
#include <cstdint>
#include <functional>

#include "headrace/progress.h"

namespace headrace {

// What a task tells, and learns, as it runs.
struct TaskState {
  std::atomic<int64_t> done = 0;
  std::atomic<bool> stopped = false;
};

// For tasks that mostly wait for a network.
inline constexpr int kWaitingThreads = 32;

// Runs tasks 0 to `count` - 1, in that order, on all cores unless `threads` is given. The first
// exception stops the rest and is thrown here. `total` is what the tasks add to `done`.
void run_tasks(int64_t count, int threads, int64_t total, const ProgressCallback& progress,
               const std::function<void(int64_t task, TaskState& state)>& run);

// For work of a millisecond or so. The caller takes part, and the others are threads that stay, so
// they keep what is local to them. `run` must not throw.
void share_out(int64_t count, int threads, const std::function<void(int64_t task)>& run);

}  // namespace headrace

#include "base/tasks.h"

#include <algorithm>
#include <future>
#include <vector>

#include "base/machine.h"
#include "base/waiting.h"

namespace headrace {

void run_tasks(int64_t count, int threads, int64_t total, const ProgressCallback& progress,
               const std::function<void(int64_t task, TaskState& state)>& run) {
  // Two more than the cores, since some are always waiting for the disk.
  const int64_t wanted = std::min<int64_t>(threads > 0 ? threads : usable_cores() + 2, count);
  TaskState state;
  std::atomic<int64_t> next = 0;
  const auto work = [&] {
    const StopScope scope(state.stopped);
    try {
      for (int64_t task = next++; task < count && !state.stopped; task = next++) run(task, state);
    } catch (const Stopped&) {  // NOLINT(bugprone-empty-catch): another has the reason.
    } catch (...) {
      state.stopped = true;
      throw;
    }
  };
  std::vector<std::future<void>> workers;  // Destroying one waits for it.
  try {
    while (std::ssize(workers) < wanted) workers.push_back(std::async(std::launch::async, work));
    for (std::future<void>& worker : workers) {
      while (worker.wait_for(kInterruptPeriod) != std::future_status::ready) {
        check_interrupt();
        if (progress) progress(state.done, total);
      }
      worker.get();
    }
  } catch (...) {
    state.stopped = true;
    throw;
  }
  if (progress) progress(total, total);
}

}  // namespace headrace

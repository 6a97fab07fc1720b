#pragma once

#include <sys/types.h>

#include <memory>

#include "loader/scheduler.h"
#include "loader/shared.h"

namespace headrace {

struct Pass::State {
  // Binds the loader's next epoch.
  explicit State(std::shared_ptr<Loader::Shared> loader);

  void schedule(int64_t first_step, int64_t new_stride);

  const std::shared_ptr<Loader::Shared> shared;
  const Progress::Place start;
  const Deal deal;
  const Sampler::Epoch epoch;
  const Progress::Ticket ticket;
  int64_t step = 0;  // The next to take.
  int64_t counted = 0;
  int64_t stride = 1;
  bool closed = false;
  pid_t process = 0;  // That of the scheduler's threads.
  std::shared_ptr<Scheduler> scheduler;
};

}  // namespace headrace

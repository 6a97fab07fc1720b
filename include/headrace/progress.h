// How long work reports, and how it is stopped.

#pragma once

#include <cstdint>
#include <functional>

namespace headrace {

// Gets the work done and all the work, on the caller's thread. It may throw, to stop.
using ProgressCallback = std::function<void(int64_t done, int64_t total)>;

// Called now and then by a thread that waits for a store. It may throw, to end the wait.
using InterruptCheck = void (*)();
void set_interrupt_check(InterruptCheck check);

}  // namespace headrace

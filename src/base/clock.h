#pragma once

#include <chrono>

namespace headrace {

// Seconds on the monotonic clock, which is also that of Python's time.monotonic.
inline double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace headrace

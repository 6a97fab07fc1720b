#pragma once

#include <mutex>

namespace headrace {

// No fork happens while one of these exists, so a child never finds a lock that was taken under it
// held for ever. Keep it briefly, and never call the host under it.
class ForkGuard {
 public:
  ForkGuard();
  ForkGuard(const ForkGuard&) = delete;
  ForkGuard& operator=(const ForkGuard&) = delete;
  ~ForkGuard();
};

// Locks a mutex that forked processes go on to use.
class ForkSafeLock {
 public:
  explicit ForkSafeLock(std::mutex& mutex) : lock_(mutex) {}

 private:
  ForkGuard guard_;
  std::scoped_lock<std::mutex> lock_;
};

}  // namespace headrace

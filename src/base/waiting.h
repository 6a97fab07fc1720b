// Waits that can be ended from outside: by Ctrl-C, or because their result is no longer wanted.

#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <mutex>

namespace headrace {

inline constexpr std::chrono::milliseconds kInterruptPeriod{50};

class Stopped : public std::exception {
 public:
  [[nodiscard]] const char* what() const noexcept override { return "the work was stopped"; }
};

// While it exists, the waits of its thread throw Stopped once the flag is set.
class StopScope {
 public:
  explicit StopScope(const std::atomic<bool>& stopped);
  StopScope(const StopScope&) = delete;
  StopScope& operator=(const StopScope&) = delete;
  ~StopScope();

 private:
  const std::atomic<bool>* outer_;
};

// Whether this is one of several threads that the library has set to work, by its StopScope.
bool is_worker_thread();

// While it exists, the waits of its thread throw Stopped after some time, and for no other reason.
class Deadline {
 public:
  explicit Deadline(double seconds);
  Deadline(const Deadline&) = delete;
  Deadline& operator=(const Deadline&) = delete;
  ~Deadline();

 private:
  double outer_;
};

// For tidying up, which must not hold up an error or an exit.
inline constexpr double kTidySeconds = 3;

// Throws if the thread should wait no longer. Call it without any lock.
void check_interrupt();
void sleep_for(double seconds);

template <class Done>
void wait_until(std::condition_variable& changed, std::unique_lock<std::mutex>& lock,
                const Done& done) {
  while (!changed.wait_for(lock, kInterruptPeriod, done)) {
    lock.unlock();
    check_interrupt();
    lock.lock();
  }
}

// Lets one thread at a time fetch what many may want at once; the others wait, and then find it.
// Its threads are forgotten in a forked process.
class Turn {
 public:
  Turn(const void* object, uint64_t part);
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn();

 private:
  uint64_t key_;
};

}  // namespace headrace

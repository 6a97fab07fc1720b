#include "base/waiting.h"

#include <pthread.h>

#include <algorithm>
#include <array>
#include <thread>
#include <utility>
#include <vector>

#include "base/clock.h"
#include "headrace/error.h"
#include "headrace/progress.h"
#include "headrace/random.h"

namespace headrace {
namespace {

std::atomic<InterruptCheck> host_check = nullptr;
thread_local const std::atomic<bool>* stop_flag = nullptr;
thread_local double deadline = 0;

struct Turns {
  std::mutex mutex;
  std::condition_variable ended;
  std::vector<uint64_t> taken;
};

Turns& turns_of(uint64_t key) {
  using All = std::array<Turns, 64>;
  static All* const all = [] {  // Never destroyed, since threads may outlive the statics.
    pthread_atfork(nullptr, nullptr, [] { new (&turns_of(0)) All; });
    return new All;
  }();
  return (*all)[key % all->size()];
}

}  // namespace

void set_interrupt_check(InterruptCheck check) { host_check = check; }

bool is_worker_thread() { return stop_flag != nullptr; }

StopScope::StopScope(const std::atomic<bool>& stopped)
    : outer_(std::exchange(stop_flag, &stopped)) {}

StopScope::~StopScope() { stop_flag = outer_; }

Deadline::Deadline(double seconds) : outer_(std::exchange(deadline, now() + seconds)) {}

Deadline::~Deadline() { deadline = outer_; }

void check_interrupt() {
  if (deadline > 0) {
    if (now() > deadline) throw Stopped();
  } else if (stop_flag != nullptr) {
    if (*stop_flag) throw Stopped();
  } else if (const InterruptCheck check = host_check) {
    check();
  }
}

void sleep_for(double seconds) {
  using Seconds = std::chrono::duration<double>;
  for (const double end = now() + seconds; now() < end; check_interrupt()) {
    std::this_thread::sleep_for(std::min<Seconds>(Seconds(end - now()), kInterruptPeriod));
  }
}

Turn::Turn(const void* object, uint64_t part)
    : key_(make_key({reinterpret_cast<uintptr_t>(object), part})) {
  Turns& turns = turns_of(key_);
  std::unique_lock lock(turns.mutex);
  wait_until(turns.ended, lock, [&] { return std::ranges::count(turns.taken, key_) == 0; });
  turns.taken.push_back(key_);
}

Turn::~Turn() {
  Turns& turns = turns_of(key_);
  const std::scoped_lock lock(turns.mutex);
  std::erase(turns.taken, key_);
  turns.ended.notify_all();
}

}  // namespace headrace

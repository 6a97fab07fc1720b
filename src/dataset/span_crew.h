#pragma once

#include <algorithm>
#include <exception>

#include "base/crew.h"

namespace headrace {

// A crew that plans the indexes from `begin` to `end` in spans, one span at a time and in order.
// Everything here needs the lock.
class SpanCrew : public Crew {
 protected:
  SpanCrew(int most, int64_t begin, int64_t end) : Crew(most), planned_(begin), end_(end) {}

  // Throws what planning threw, if it never came as far as `index`.
  void await_plan(int64_t index, std::unique_lock<std::mutex>& lock) {
    needed_ = std::max(needed_, index);
    call();
    wait_until(arrived_, lock, [&] { return index < planned_ || failure_; });
    if (index >= planned_) std::rethrow_exception(failure_);
  }

  // Takers that come out of order get their spans even if there is no `room`.
  [[nodiscard]] bool may_plan(bool room) const {
    return !planning_ && !failure_ && planned_ < end_ && (room || awaited(planned_));
  }
  [[nodiscard]] bool awaited(int64_t index) const { return index <= needed_; }

  // Calls `plan(begin)` outside the lock, which returns where its span ends. False if it throws.
  template <class Plan>
  bool plan_next(std::unique_lock<std::mutex>& lock, const Plan& plan) {
    planning_ = true;
    int64_t reached = planned_;
    std::exception_ptr failure;
    lock.unlock();
    try {
      reached = plan(reached);
    } catch (const std::exception&) {
      failure = std::current_exception();
    }
    lock.lock();
    planning_ = false;
    planned_ = reached;
    failure_ = failure;
    arrived_.notify_all();
    return !failure;
  }

  std::condition_variable arrived_;

 private:
  int64_t planned_;
  const int64_t end_;
  int64_t needed_ = -1;
  bool planning_ = false;
  std::exception_ptr failure_;
};

}  // namespace headrace

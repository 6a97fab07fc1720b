#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "base/waiting.h"

namespace headrace {

// Threads that are started as work turns up, up to a number. Own it through a shared_ptr, and stop
// it before letting go.
class Crew : public std::enable_shared_from_this<Crew> {
 public:
  explicit Crew(int most) : most_(most) {}
  virtual ~Crew() = default;

  // Ends the threads' waits, and then waits for them.
  void stop();

 protected:
  // Has a thread come if there is work. Call it under the lock, whenever there may be more.
  void call();

  std::mutex mutex_;

 private:
  // Both are called under the lock, which the work may leave for a while.
  virtual bool has_work() = 0;
  virtual void do_work(std::unique_lock<std::mutex>& lock) = 0;

  void run();

  const int most_;
  std::condition_variable called_changed_;
  std::atomic<bool> stopped_ = false;
  std::vector<std::thread> threads_;
  int idle_ = 0;
  bool called_ = false;  // Whether a thread is on its way. It calls the next.
};

}  // namespace headrace

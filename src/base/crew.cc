#include "base/crew.h"

#include <pthread.h>

#include <system_error>

namespace headrace {

void Crew::stop() {
  std::vector<std::thread> threads;
  {
    const std::scoped_lock lock(mutex_);
    stopped_ = true;
    threads.swap(threads_);
    called_changed_.notify_all();
  }
  for (std::thread& thread : threads) {
    // Calling the host can run a garbage collector, which can drop the owner.
    if (thread.get_id() == std::this_thread::get_id()) {
      thread.detach();
    } else {
      thread.join();
    }
  }
}

void Crew::call() {
  if (stopped_ || called_ || !has_work()) return;
  if (idle_ > 0) {
    called_ = true;
    called_changed_.notify_one();
  } else if (std::ssize(threads_) < most_) {
    try {
      threads_.emplace_back([self = shared_from_this()] { self->run(); });
      called_ = true;
    } catch (const std::system_error&) {
      if (threads_.empty()) throw;  // Else those that run will do.
    }
  }
}

void Crew::run() {
  pthread_setname_np(pthread_self(), "headrace-read");
  const StopScope scope(stopped_);
  std::unique_lock lock(mutex_);
  for (called_ = false; !stopped_;) {
    if (has_work()) {
      do_work(lock);
      continue;
    }
    ++idle_;
    called_changed_.wait(lock, [&] { return stopped_ || called_; });
    --idle_;
    called_ = false;
  }
}

}  // namespace headrace

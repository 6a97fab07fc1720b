#include <unistd.h>

#include <condition_variable>
#include <deque>
#include <system_error>
#include <thread>

#include "base/tasks.h"

namespace headrace {
namespace {

class Helpers {
 public:
  // A forked process has none of the threads, so it starts anew. None is ever destroyed.
  static Helpers& of_process() {
    static std::atomic<Helpers*> all = nullptr;
    Helpers* known = all.load();
    if (known != nullptr && known->process_ == getpid()) return *known;
    auto made = std::make_unique<Helpers>();
    return all.compare_exchange_strong(known, made.get()) ? *made.release() : *known;
  }

  void share(int64_t count, int64_t helpers, const std::function<void(int64_t)>& run) {
    Job job{run, count};
    std::unique_lock lock(mutex_);
    try {
      for (; threads_ < helpers; ++threads_) std::thread([this] { serve(); }).detach();
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the caller will do.
    }
    calls_.insert(calls_.end(), helpers, &job);
    lock.unlock();
    for (int64_t i = 0; i < helpers; ++i) called_.notify_one();
    job.work();
    lock.lock();
    std::erase(calls_, &job);
    left_.wait(lock, [&] { return job.helpers == 0; });
  }

 private:
  struct Job {
    const std::function<void(int64_t)>& run;
    int64_t count;
    std::atomic<int64_t> next = 0;
    int helpers = 0;  // At work on it.

    void work() {
      for (int64_t task = next++; task < count; task = next++) run(task);
    }
  };

  [[noreturn]] void serve() {
    for (std::unique_lock lock(mutex_);;) {
      called_.wait(lock, [&] { return !calls_.empty(); });
      Job& job = *calls_.front();
      calls_.pop_front();
      ++job.helpers;
      lock.unlock();
      job.work();
      lock.lock();
      if (--job.helpers == 0) left_.notify_all();
    }
  }

  const pid_t process_ = getpid();
  std::mutex mutex_;
  std::condition_variable called_;
  std::condition_variable left_;
  std::deque<Job*> calls_;
  int64_t threads_ = 0;
};

}  // namespace

void share_out(int64_t count, int threads, const std::function<void(int64_t task)>& run) {
  Helpers::of_process().share(count, std::max<int64_t>(std::min<int64_t>(count, threads) - 1, 0),
                              run);
}

}  // namespace headrace

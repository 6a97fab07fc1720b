#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "loader/slot.h"

namespace headrace {

// Makes the batches of one pass ahead of need. All threads work on the earliest batch that has
// samples left, a chunk at a time. A thread is started or woken only if there is enough to do.
class Scheduler : public std::enable_shared_from_this<Scheduler> {
 public:
  Scheduler(std::shared_ptr<Loader::Shared> shared, Steps steps);

  [[nodiscard]] const Steps& steps() const { return steps_; }
  // Whether the next batch is ready, or the scheduler closed.
  bool wait(std::chrono::milliseconds timeout);
  // Returns the batch that is ready, or throws its error. Empty once closed.
  std::optional<Batch> take();
  // Both stop the threads; `close` also waits for them.
  void interrupt();
  void close();

  std::optional<HostWork> take_host_work();
  void finish_host_work();

 private:
  // A disk that answers quickly is best told what is coming. Slower ones get threads that wait.
  enum class Reading : uint8_t { kWhenNeeded, kAnnounced, kAhead };

  struct Chunk {
    Slot* slot;
    size_t begin;
    size_t end;
    bool fresh;               // Whether its jobs are still those of an earlier batch.
    int64_t first_index = 0;  // For the read-ahead, if it is fresh.

    [[nodiscard]] std::span<Job> jobs() const {
      return std::span(slot->jobs).subspan(begin, end - begin);
    }
  };

  // All of these need the lock, apart from `work` and `make_dense_batch`.
  void work();
  std::optional<Chunk> claim();
  void open_slot();
  [[nodiscard]] int64_t backlog() const;
  [[nodiscard]] Deal::Range to_expect(const Chunk& chunk) const;
  void note_latency(std::optional<double> seconds);
  void call_worker();
  [[nodiscard]] bool make_dense_batch(const Chunk& chunk, Supply* supply) const;
  void end_chunk(const Chunk& chunk, std::unique_lock<std::mutex>& lock);
  void end_batch(Slot& slot);
  void adapt(const Slot& slot);
  [[nodiscard]] bool deliverable() const;

  const std::shared_ptr<Loader::Shared> shared_;
  const Steps steps_;
  const bool dense_;  // Whether each batch is one chunk, made column by column.

  std::mutex mutex_;
  std::condition_variable work_changed_;
  std::condition_variable host_work_changed_;
  std::condition_variable batch_ready_;
  std::atomic<bool> closed_ = false;
  std::vector<std::thread> threads_;
  int idle_ = 0;   // Threads that wait and have not been called.
  int calls_ = 0;  // Calls that no thread has answered yet.

  int64_t next_step_;
  size_t depth_;               // How many batches may be under way or ready.
  double sample_seconds_ = 1;  // The native work in a sample, taken to be much until measured.
  Reading reading_;
  std::shared_ptr<Supply> supply_;
  std::deque<std::unique_ptr<Slot>> slots_;  // In the order of delivery.
  std::vector<std::unique_ptr<Slot>> spare_slots_;
  std::deque<Chunk> for_host_;
  std::vector<Chunk> at_host_;
  Slot* batch_at_host_ = nullptr;
  std::deque<Chunk> from_host_;
};

}  // namespace headrace

#include "loader/scheduler.h"

#include <pthread.h>

#include <algorithm>
#include <cmath>

#include "base/arithmetic.h"
#include "base/clock.h"
#include "base/waiting.h"
#include "loader/dense_batch.h"
#include "loader/worker.h"

namespace headrace {
namespace {

// Work that is worth taking the lock for, and waking a thread for.
constexpr double kChunkSeconds = 150e-6;
// Small batches are made this far ahead, so that threads are woken once for many.
constexpr size_t kMinAheadBytes = size_t{4} << 20;
constexpr size_t kMaxDepth = 64;

double seconds_in(const BatchTimes& times) { return times.read + times.decode + times.transform; }

}  // namespace

Scheduler::Scheduler(std::shared_ptr<Loader::Shared> shared, Steps steps)
    : shared_(std::move(shared)),
      steps_(std::move(steps)),
      dense_(makes_dense_batches(*shared_)),
      next_step_(steps_.first_step),
      depth_(shared_->options.memory > 0 ? 1 : 2),
      reading_(shared_->dataset.traits().remote || !shared_->group_starts.empty()
                   ? Reading::kAhead
                   : Reading::kWhenNeeded) {}

bool Scheduler::deliverable() const {
  return closed_ || (!slots_.empty() && slots_.front()->stage == Slot::Stage::kReady);
}

bool Scheduler::wait(std::chrono::milliseconds timeout) {
  std::unique_lock lock(mutex_);
  if (deliverable()) return true;
  if (std::ssize(threads_) == idle_ && backlog() > 0) call_worker();
  return timeout.count() > 0 && batch_ready_.wait_for(lock, timeout, [&] { return deliverable(); });
}

std::optional<Batch> Scheduler::take() {
  const std::scoped_lock lock(mutex_);
  if (closed_) return std::nullopt;
  spare_slots_.push_back(std::move(slots_.front()));
  slots_.pop_front();
  Slot& slot = *spare_slots_.back();
  if (slot.error) std::rethrow_exception(slot.error);
  const double work = static_cast<double>(backlog()) * sample_seconds_;
  const bool running_low = slots_.size() <= depth_ / 2 && std::ssize(threads_) == idle_;
  if (work >= 4 * kChunkSeconds || (work > 0 && running_low)) call_worker();
  return std::move(slot.batch);
}

void Scheduler::interrupt() {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  work_changed_.notify_all();
  host_work_changed_.notify_all();
  batch_ready_.notify_all();
}

void Scheduler::close() {
  interrupt();
  std::vector<std::thread> threads;
  {
    const std::scoped_lock lock(mutex_);
    threads.swap(threads_);
  }
  for (std::thread& thread : threads) {
    // A fallback decoder can run a garbage collector, which can drop the pass.
    if (thread.get_id() == std::this_thread::get_id()) {
      thread.detach();
    } else {
      thread.join();
    }
  }
  std::shared_ptr<Supply> supply;  // Ends after the lock.
  const std::scoped_lock lock(mutex_);
  supply.swap(supply_);
}

// The samples that a thread could start on now.
int64_t Scheduler::backlog() const {
  const int64_t steps_left =
      divide_up(std::max<int64_t>(steps_.deal.steps() - next_step_, 0), steps_.stride);
  const int64_t room = std::max<int64_t>(static_cast<int64_t>(depth_) - std::ssize(slots_), 0);
  size_t samples = std::min(room, steps_left) * shared_->options.order.batch_size;
  if (!slots_.empty()) samples += slots_.back()->jobs.size() - slots_.back()->claimed;
  for (const Chunk& chunk : from_host_) samples += chunk.end - chunk.begin;
  return static_cast<int64_t>(samples);
}

// Each sample announces its like in a later batch, so that the disk has many requests to work on.
Deal::Range Scheduler::to_expect(const Chunk& chunk) const {
  constexpr int64_t kExpectedSamples = 64;
  const int64_t step =
      chunk.slot->batch.step +
      divide_up<int64_t>(kExpectedSamples, std::ssize(chunk.slot->jobs)) * steps_.stride;
  if (reading_ != Reading::kAnnounced || !chunk.fresh || step >= steps_.deal.steps()) return {};
  const auto [begin, end] = steps_.deal.batch(step);
  return {begin + static_cast<int64_t>(chunk.begin),
          std::min(begin + static_cast<int64_t>(chunk.end), end)};
}

// Announced reads queue up, so their waits say less about the disk.
void Scheduler::note_latency(std::optional<double> seconds) {
  constexpr double kQuickSeconds = 2e-3;
  constexpr double kQueuedSeconds = 10e-3;
  if (!seconds || reading_ == Reading::kAhead) return;
  const bool quick = *seconds < (reading_ == Reading::kAnnounced ? kQueuedSeconds : kQuickSeconds);
  reading_ = quick ? Reading::kAnnounced : Reading::kAhead;
}

void Scheduler::call_worker() {
  if (idle_ > 0) {
    --idle_;
    ++calls_;
    work_changed_.notify_one();
  } else if (!closed_ &&
             std::ssize(threads_) < std::max<int64_t>(shared_->threads / steps_.stride, 1)) {
    try {
      threads_.emplace_back([self = shared_from_this()] { self->work(); });
    } catch (const std::system_error&) {
      if (threads_.empty()) throw;  // Else those that run will do.
    }
  }
}

void Scheduler::open_slot() {
  if (spare_slots_.empty()) spare_slots_.push_back(std::make_unique<Slot>(*shared_));
  spare_slots_.back()->open(steps_, next_step_);
  slots_.push_back(std::move(spare_slots_.back()));
  spare_slots_.pop_back();
  next_step_ += steps_.stride;
}

std::optional<Scheduler::Chunk> Scheduler::claim() {
  if (!from_host_.empty()) {
    const Chunk chunk = from_host_.front();
    from_host_.pop_front();
    return chunk;
  }
  if (slots_.empty() || slots_.back()->claimed == slots_.back()->jobs.size()) {
    if (slots_.size() >= depth_ || next_step_ >= steps_.deal.steps()) return std::nullopt;
    open_slot();
  }
  Slot& slot = *slots_.back();
  const size_t begin = slot.claimed;
  const auto size = static_cast<size_t>(std::ceil(kChunkSeconds / sample_seconds_));
  slot.claimed = dense_ ? slot.jobs.size() : std::min(begin + size, slot.jobs.size());
  const int64_t index = (slot.batch.step - steps_.first_step) / steps_.stride * steps_.batch_size +
                        static_cast<int64_t>(begin);
  if (reading_ == Reading::kAhead && !supply_) supply_ = supply_for(*shared_, steps_, index);
  return Chunk{&slot, begin, slot.claimed, true, index};
}

void Scheduler::work() {
  pthread_setname_np(pthread_self(), "headrace");
  const StopScope scope(closed_);
  std::unique_ptr<Worker> worker = shared_->borrow_worker();
  std::unique_lock lock(mutex_);
  while (!closed_) {
    const std::optional<Chunk> chunk = claim();
    if (!chunk) {
      ++idle_;
      work_changed_.wait(lock, [&] { return closed_ || calls_ > 0; });
      --calls_;
      continue;
    }
    if (static_cast<double>(backlog()) * sample_seconds_ >= kChunkSeconds) call_worker();
    std::shared_ptr<Supply> supply = chunk->fresh ? supply_ : nullptr;
    const Deal::Range expected = to_expect(*chunk);
    lock.unlock();

    worker->expect(expected, steps_.epoch);

    Slot& slot = *chunk->slot;
    if (dense_ && chunk->fresh && make_dense_batch(*chunk, supply.get())) {
      supply.reset();
      slot.transform(*shared_, steps_);
      lock.lock();
      end_batch(slot);
      continue;
    }
    for (size_t i = chunk->begin; chunk->fresh && i < chunk->end; ++i) {
      Job& job = slot.jobs[i];
      job.status = Job::Status::kNew;
      job.position = slot.positions.begin + static_cast<int64_t>(i);
      job.supply = supply.get();
      job.index_ahead = chunk->first_index + static_cast<int64_t>(i - chunk->begin);
      job.must_fill = shared_->options.order.drop_last;
      job.skipped.clear();
    }
    const BatchTimes times =
        worker->run(chunk->jobs(), chunk->begin, steps_.epoch, slot.builder, closed_);
    supply.reset();

    lock.lock();
    note_latency(worker->take_latency());
    slot.batch.times.read += times.read;
    slot.batch.times.decode += times.decode;
    slot.batch.times.transform += times.transform;
    if (!closed_) end_chunk({&slot, chunk->begin, chunk->end, false}, lock);
  }
  lock.unlock();
  shared_->return_worker(std::move(worker));
}

bool Scheduler::make_dense_batch(const Chunk& chunk, Supply* supply) const {
  Slot& slot = *chunk.slot;
  if (supply == nullptr)
    return take_dense_batch(*shared_, steps_.epoch, slot.positions, slot.batch);
  return supply->groups() != nullptr &&
         gather_dense_batch(*shared_, *supply->groups(), chunk.first_index, slot.positions.size(),
                            slot.batch);
}

void Scheduler::end_chunk(const Chunk& chunk, std::unique_lock<std::mutex>& lock) {
  const std::span<Job> jobs = chunk.jobs();
  if (shared_->recipe.last_phase() > 0 &&
      std::ranges::find(jobs, Job::Status::kAtHost, &Job::status) != jobs.end()) {
    for_host_.push_back(chunk);
    host_work_changed_.notify_one();
    return;
  }
  Slot& slot = *chunk.slot;
  slot.ended += jobs.size();
  if (slot.ended < slot.jobs.size()) return;

  lock.unlock();
  const bool assembled = slot.assemble();
  if (assembled) slot.transform(*shared_, steps_);
  lock.lock();
  if (!assembled) {
    // A step is never dropped: another row stands in for the first.
    slot.jobs[0].status = Job::Status::kNew;
    slot.jobs[0].must_fill = true;
    --slot.ended;
    from_host_.push_front({&slot, 0, 1, false});
    return;
  }
  end_batch(slot);
}

void Scheduler::end_batch(Slot& slot) {
  adapt(slot);
  if (shared_->options.host_finishes_batches && !slot.error) {
    slot.stage = Slot::Stage::kForHost;
    host_work_changed_.notify_one();
  } else {
    slot.stage = Slot::Stage::kReady;
    if (deliverable()) batch_ready_.notify_one();
  }
}

// Sets the size of chunks and how far ahead to work, from a batch that is done.
void Scheduler::adapt(const Slot& slot) {
  if (slot.error) return;
  const size_t samples = slot.jobs.size();
  sample_seconds_ = std::max(seconds_in(slot.batch.times) / static_cast<double>(samples), 1e-8);
  const size_t bytes = slot.batch_bytes();
  const size_t wanted = std::max({size_t{4}, std::min(kMinAheadBytes / bytes, kMaxDepth),
                                  2 * static_cast<size_t>(shared_->threads) / samples + 1});
  const size_t least = shared_->options.memory > 0 ? 1 : 2;
  const uint64_t memory =
      shared_->ahead_bytes / (reading_ == Reading::kAhead && shared_->options.memory > 0 ? 8 : 1);
  depth_ = std::clamp<size_t>(memory / steps_.stride / (bytes + slot.job_bytes()), least, wanted);
  // A loop holds one batch while it takes the next.
  shared_->pool.set_spare_limit((depth_ + 2) * bytes);
}

std::optional<HostWork> Scheduler::take_host_work() {
  std::unique_lock lock(mutex_);
  auto finished = slots_.end();
  host_work_changed_.wait(lock, [&] {
    // Batches go in order, since host code may count them.
    finished = std::ranges::find_if(
        slots_, [](const auto& slot) { return slot->stage != Slot::Stage::kReady; });
    if (finished != slots_.end() && (*finished)->stage != Slot::Stage::kForHost) {
      finished = slots_.end();
    }
    return closed_ || finished != slots_.end() || !for_host_.empty();
  });
  if (closed_) return std::nullopt;
  HostWork work;
  if (finished != slots_.end()) {
    batch_at_host_ = finished->get();
    batch_at_host_->stage = Slot::Stage::kAtHost;
    Batch& batch = batch_at_host_->batch;
    work.batch = {batch.step, batch.size, std::exchange(batch.columns, {}), {}, batch.times};
    return work;
  }
  // All that waits of the earliest batch, since the host pays to take its own lock.
  const Slot* slot =
      std::ranges::min(for_host_, {}, [](const Chunk& c) { return c.slot->batch.step; }).slot;
  std::ranges::copy_if(for_host_, std::back_inserter(at_host_),
                       [&](const Chunk& chunk) { return chunk.slot == slot; });
  std::erase_if(for_host_, [&](const Chunk& chunk) { return chunk.slot == slot; });
  std::ranges::sort(at_host_, {}, &Chunk::begin);
  for (const Chunk& chunk : at_host_) {
    for (Job& job : chunk.jobs()) {
      if (job.status == Job::Status::kAtHost) work.samples.push_back(&job);
    }
  }
  return work;
}

void Scheduler::finish_host_work() {
  const std::scoped_lock lock(mutex_);
  if (batch_at_host_ != nullptr) {
    batch_at_host_->batch.times.ready = now();
    std::exchange(batch_at_host_, nullptr)->stage = Slot::Stage::kReady;
    batch_ready_.notify_one();
    return;
  }
  from_host_.insert(from_host_.end(), at_host_.begin(), at_host_.end());
  at_host_.clear();
  call_worker();
}

}  // namespace headrace

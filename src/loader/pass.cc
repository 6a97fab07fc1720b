#include "loader/pass.h"

#include <unistd.h>

#include "base/fail.h"

namespace headrace {

Pass::State::State(std::shared_ptr<Loader::Shared> loader)
    : shared(std::move(loader)),
      start(shared->sampler.dealt(shared->progress.next_start(), shared->blocks)),
      deal(shared->options.order, start.position, shared->sampler.epoch_size()),
      epoch(shared->sampler.epoch(shared->seed, start, shared->blocks)),
      ticket(shared->progress.begin_pass(start)) {
  schedule(0, 1);
}

void Pass::State::schedule(int64_t first_step, int64_t new_stride) {
  step = first_step;
  stride = new_stride;
  process = getpid();
  const int64_t batch_size =
      std::min(shared->options.order.batch_size, shared->sampler.epoch_size());
  scheduler = std::make_shared<Scheduler>(
      shared, Steps{deal, epoch, step, stride, batch_size, shared->blocks});
}

Pass::Pass(std::shared_ptr<State> state) : state_(std::move(state)) {}

Pass::~Pass() {
  if (state_) close();
}

int64_t Pass::epoch() const { return state_->start.epoch; }
int64_t Pass::steps() const { return state_->deal.steps(); }

bool Pass::wait(std::chrono::milliseconds timeout) {
  if (state_->step >= steps()) return true;
  if (timeout.count() > 0 && state_->process != getpid()) {
    fail_argument("this pass was started before the process forked; start a new one");
  }
  return state_->scheduler->wait(timeout);
}

std::optional<Batch> Pass::next() {
  std::optional<Batch> batch = take();
  if (!count_step()) close();
  return batch;
}

std::optional<Batch> Pass::take() {
  if (state_->step >= steps()) return std::nullopt;
  try {
    for (auto timeout = std::chrono::milliseconds(0); !wait(timeout);) {
      timeout = std::chrono::hours(1);
    }
    std::optional<Batch> batch = state_->scheduler->take();
    state_->step += state_->stride;
    if (!batch) close();
    return batch;
  } catch (...) {
    close();
    throw;
  }
}

bool Pass::count_step() {
  State& state = *state_;
  if (state.closed) return false;
  Progress& progress = state.shared->progress;
  if (state.counted == steps()) {
    progress.end_pass(state.ticket);
    return false;
  }
  progress.deliver(state.ticket, state.deal.all_batches(state.counted++).end);
  return true;
}

void Pass::close() {
  state_->closed = true;
  // A forked process has none of the threads. Its copies of them keep the scheduler alive.
  if (state_->process == getpid()) state_->scheduler->close();
}

std::optional<HostWork> Pass::take_host_work() { return state_->scheduler->take_host_work(); }
void Pass::finish_host_work() { state_->scheduler->finish_host_work(); }

void Pass::interrupt() { state_->scheduler->interrupt(); }

uint64_t Pass::batch_key(int64_t step) const {
  return state_->scheduler->steps().occasion(step).key;
}

void Pass::transform_batch(const TransformPtr& transform, uint64_t place, int64_t step,
                           std::vector<ValueColumn>& columns) const {
  if (!transform || transform->traits.level == Transform::Level::kImage)
    fail_argument("the transform does not work on batches");
  state_->shared->recipe.transform_batch({&transform, 1}, place,
                                         state_->scheduler->steps().occasion(step), columns);
}

void Pass::share(int index, int count) {
  if (index < 0 || index >= count) fail_argument("there is no share {} of {}", index, count);
  state_->schedule(index, count);
}

}  // namespace headrace

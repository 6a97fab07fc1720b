#include "headrace/loader.h"

#include <algorithm>

#include "base/fail.h"
#include "base/machine.h"
#include "dataset/regrouping.h"
#include "loader/pass.h"
#include "loader/rehearsal.h"
#include "loader/shared.h"
#include "loader/shuffling.h"
#include "loader/worker.h"

namespace headrace {
namespace {

constexpr uint64_t kDefaultAheadBytes = uint64_t{128} << 20;
constexpr int kMaxThreads = 4096;

int checked_threads(int threads) {
  if (threads < 0 || threads > kMaxThreads) {
    fail_argument("threads must be from 1 to {}, not {}", kMaxThreads, threads);
  }
  return threads > 0 ? threads : default_threads();
}

Dataset what_is_read(const Dataset& whole, const LoaderOptions& options) {
  const Dataset columns = options.columns.empty() ? whole : whole.select(options.columns);
  return is_large_table(whole) && blocks_for(whole, options.order) ? in_groups(columns) : columns;
}

}  // namespace

int default_threads() { return usable_cores(); }

Loader::Shared::Shared(Dataset given_dataset, LoaderOptions given_options)
    : whole_dataset(std::move(given_dataset)),
      dataset(what_is_read(whole_dataset, given_options)),
      options(std::move(given_options)),
      group_starts(dataset.heaviest().source->group_starts()),
      sampler(dataset.size(), options.order, whole_dataset.heaviest().source->group_starts()),
      recipe(dataset, options),
      threads(checked_threads(options.threads)),
      ahead_bytes(options.memory > 0 ? options.memory : kDefaultAheadBytes),
      seek_cache(open_disk_cache(options.seek_cache)),
      pool(0, options.allocator),
      seed(options.order.seed),
      blocks(blocks_for(whole_dataset, options.order)) {
  for (const std::string& name : options.per_object.value_or(std::vector<std::string>()))
    static_cast<void>(whole_dataset.column(name));
  rehearse(dataset, options, recipe);
  if (options.cache_in_memory) {
    const uint64_t memory =
        options.memory > 0 ? std::min(options.memory, usable_memory()) : usable_memory() / 2;
    ahead_bytes = std::min(kDefaultAheadBytes, memory / 4);
    memory_cache = std::make_unique<MemoryCache>(dataset.size(), memory - ahead_bytes);
  }
}

Loader::Shared::~Shared() = default;

std::unique_ptr<Worker> Loader::Shared::borrow_worker() {
  const std::scoped_lock lock(mutex_);
  if (workers_.empty()) return std::make_unique<Worker>(*this);
  std::unique_ptr<Worker> worker = std::move(workers_.back());
  workers_.pop_back();
  return worker;
}

void Loader::Shared::return_worker(std::unique_ptr<Worker> worker) {
  const std::scoped_lock lock(mutex_);
  workers_.push_back(std::move(worker));
}

Loader::Loader(Dataset dataset, LoaderOptions options)
    : shared_(std::make_shared<Shared>(std::move(dataset), std::move(options))) {
  static_cast<void>(size());  // Fails if the ranks' steps cannot be even.
}

Pass Loader::pass() { return Pass(std::make_shared<Pass::State>(shared_)); }

int64_t Loader::size() const {
  return Deal(shared_->options.order, 0, shared_->sampler.epoch_size()).steps();
}

int Loader::threads() const { return shared_->threads; }
int64_t Loader::epoch() const { return shared_->progress.delivered().epoch; }

void Loader::set_epoch(int64_t epoch) {
  if (epoch < 0 || epoch == INT64_MAX) fail_argument("there is no epoch {}", epoch);
  shared_->progress.set_epoch(epoch);
}

LoaderState Loader::state() const {
  const Sampler& sampler = shared_->sampler;
  const Progress::Place& place = shared_->progress.delivered();
  std::optional<uint64_t>& fingerprint = shared_->fingerprint;
  if (!fingerprint) fingerprint = shared_->whole_dataset.fingerprint();
  return {shared_->seed,  place.epoch,
          place.position, shared_->blocks,
          place.dealings, std::string(shared_->blocks ? "blocks" : sampler.kind()),
          sampler.rows(), sampler.epoch_size(),
          *fingerprint,   sampler.weights_fingerprint()};
}

void Loader::load_state(const LoaderState& state) {
  const LoaderState own = this->state();
  if (state.rows != own.rows) {
    fail_argument("the state is that of another data set: it had {} rows, and this one has {}",
                  state.rows, own.rows);
  }
  if (state.dataset_fingerprint != own.dataset_fingerprint) {
    fail_argument("the state is that of another data set: the size is the same, but not the rows");
  }
  // The data may have been copied to or from a disk, where the other kind is usual.
  const bool adopts = shared_->options.order.shuffle_kind == ShuffleKind::kAuto &&
                      shared_->sampler.kind() == "exact" &&
                      (state.shuffle == "exact" || state.shuffle == "blocks");
  if (state.shuffle != own.shuffle && !adopts) {
    fail_argument("the state has the shuffle '{}', but this loader has '{}'", state.shuffle,
                  own.shuffle);
  }
  if (state.epoch_size != own.epoch_size || state.weights_fingerprint != own.weights_fingerprint) {
    fail_argument("the state was saved with other weights, epoch_size or group_by");
  }
  if (state.epoch < 0 || state.epoch == INT64_MAX || state.position < 0 ||
      state.position > own.epoch_size) {
    fail_argument("the state is damaged: there is no position {} in epoch {}", state.position,
                  state.epoch);
  }
  // Fails if the rest of the epoch cannot be dealt to these ranks.
  static_cast<void>(Deal(shared_->options.order, state.position, own.epoch_size));
  const std::optional<Blocks>& blocks = state.blocks;
  if (blocks.has_value() != (state.shuffle == "blocks") ||
      (blocks && (blocks->rows < 1 || blocks->window < 1 || blocks->window > int64_t{1} << 61))) {
    fail_argument("the state is damaged: its blocks do not fit its shuffle");
  }
  const Progress::Place place{state.epoch, state.position, state.dealings};
  static_cast<void>(
      shared_->sampler.epoch(state.seed, shared_->sampler.dealt(place, blocks), blocks));
  shared_->seed = state.seed;
  shared_->blocks = blocks;
  shared_->progress.jump(place);
}

std::vector<int64_t> Loader::rows_of(int64_t epoch, int64_t step) const {
  const Sampler& sampler = shared_->sampler;
  const Deal deal(shared_->options.order, 0, sampler.epoch_size());
  if (step < 0 || step >= deal.steps()) fail(ErrorKind::kOutOfRange, "there is no step {}", step);
  const Sampler::Epoch order =
      sampler.epoch(shared_->seed, sampler.dealt({epoch}, shared_->blocks), shared_->blocks);
  std::vector<int64_t> rows(deal.batch(step).size());
  order.rows(deal.batch(step).begin, rows);
  return rows;
}

std::vector<std::string> Loader::explain(int phase) const {
  return explain_phase(shared_->dataset, shared_->recipe, phase);
}

std::optional<Blocks> Loader::blocks() const { return shared_->blocks; }

const ValueColumn& Batch::operator[](std::string_view name) const {
  const auto found = std::ranges::find(columns, name, &ValueColumn::name);
  if (found == columns.end()) fail(ErrorKind::kNoSuchColumn, "the batch has no column '{}'", name);
  return *found;
}

}  // namespace headrace

#include "loader/worker.h"

#include <algorithm>
#include <cstring>

#include "base/clock.h"
#include "base/fail.h"

namespace headrace {
namespace {

using Kind = Value::Kind;

// If this many rows in a row are bad, all probably are.
constexpr int64_t kMaxStandIns = 1000;
// A column of a batch beyond this size would only flush the CPU's caches.
constexpr size_t kStreamBytes = size_t{8} << 20;

// From height x width x channels, for any type.
void copy_as_planes(const Value& image, uint8_t* out) {
  const size_t item = size_of(image.dtype);
  const size_t channels = image.shape[2];
  for (size_t c = 0; c < channels; ++c) {
    for (size_t at = c * item; at < image.bytes.size(); at += channels * item, out += item) {
      std::memcpy(out, &image.bytes[at], item);
    }
  }
}

// Gives a job its row, or the next one to stand in for it.
void draw(Job& job, const Sampler::Epoch& epoch) {
  const int64_t failures = std::ssize(job.skipped);
  const Draw drawn =
      failures == 0 ? epoch.draw(job.position) : epoch.stand_in(job.position, failures - 1);
  if (failures > 0) job.skipped.back().stand_in = drawn.row;
  job.row = drawn.row;
  job.key = drawn.key;
  job.step = 0;
  job.failure.reset();
}

}  // namespace

Worker::Worker(Loader::Shared& shared) : shared_(shared), images_(shared.seek_cache.get()) {
  // The memory cache keeps what later crops will need too.
  for (size_t i = 0; i < shared.dataset.columns().size() && !shared.memory_cache; ++i) {
    if (!shared.recipe.of(0, i, {}).transforms.empty()) reader_.leave_tiles(i);
  }
}

BatchTimes Worker::run(std::span<Job> jobs, size_t first_index, const Sampler::Epoch& epoch,
                       BatchBuilder& builder, const std::atomic<bool>& cancelled) {
  const double start = now();
  builder_ = &builder;
  stacks_.clear();
  index_ = first_index;
  for (Job& job : jobs) {
    if (job.status == Job::Status::kNew) draw(job, epoch);
  }
  for (Job& job : jobs) {
    if (cancelled.load(std::memory_order_relaxed)) break;
    if (&job != &jobs.back()) SampleReader::prefetch(shared_.dataset, (&job)[1].row);
    if (job.status == Job::Status::kNew || job.status == Job::Status::kAtHost) settle(job, epoch);
    ++index_;
  }
  BatchTimes times;
  times.read = reader_.take_seconds() + images_.take_read_seconds() + std::exchange(waited_, 0);
  times.decode = images_.take_decode_seconds();
  times.transform = std::max(now() - start - times.read - times.decode, 0.0);
  return times;
}

void Worker::expect(Deal::Range positions, const Sampler::Epoch& epoch) {
  for (int64_t position = positions.begin; position < positions.end; ++position) {
    reader_.expect(shared_.dataset, epoch.draw(position).row);
  }
}

void Worker::settle(Job& job, const Sampler::Epoch& epoch) {
  if (job.status == Job::Status::kAtHost) ++job.step;
  for (;; draw(job, epoch)) {
    try {
      run_phase(job);
    } catch (const Error& error) {
      handle_failure(job, error);
    } catch (const std::exception&) {
      job.status = Job::Status::kFailed;
      job.error = std::current_exception();
    }
    if (job.status != Job::Status::kNew) return;
  }
}

void Worker::handle_failure(Job& job, const Error& error) {
  const auto report = [&](std::string_view advice) {
    return SampleError(job.row, shared_.dataset.location(job.row), error.what(), advice);
  };
  job.status = Job::Status::kFailed;
  if (!blames_sample(error)) {
    job.error = std::make_exception_ptr(Error(error.kind(), report("").what()));
  } else if (shared_.options.on_error == OnError::kRaise) {
    job.error = std::make_exception_ptr(report(kSkipAdvice));
  } else if (std::ssize(job.skipped) >= kMaxStandIns) {
    job.error = std::make_exception_ptr(
        report(fmt::format("the {} rows tried before it are bad too", kMaxStandIns)));
  } else {
    job.skipped.push_back({report(""), std::nullopt});
    job.status = job.must_fill ? Job::Status::kNew : Job::Status::kSkipped;
  }
}

void Worker::run_phase(Job& job) {
  if (job.failure) fail_data("{}", *job.failure);
  const Recipe& recipe = shared_.recipe;
  MemoryCache* cache = shared_.memory_cache.get();
  Head head;
  Fetched fetched;
  if (job.supply != nullptr) {
    const double start = now();
    fetched = std::exchange(job.supply, nullptr)->take(job.index_ahead);
    waited_ += now() - start;
  }
  if (job.step == 0) {
    head.applied = cache != nullptr && cache->get(job.row, job.sample, head.transposed);
    if (head.applied) {
      job.step = recipe.data_phase();
    } else {
      reader_.read(shared_.dataset, job.row, job.sample, fetched);
    }
  } else {
    recipe.check_has_columns(job.step, job.sample);
  }
  if (cache != nullptr && !head.applied && job.step == recipe.data_phase() && !cache->full() &&
      job.sample.size() <= 8 * sizeof head.transposed) {
    head = fill_cache(job);
  }
  for (size_t column = 0; column < job.sample.size(); ++column) finish_column(job, column, head);
  job.status = job.step == recipe.last_phase() ? Job::Status::kDone : Job::Status::kAtHost;
}

ImagePlan& Worker::open_image(const NamedValue& column, bool transposed) {
  if (column.value.kind == Kind::kEncodedImage) {
    return images_.open_encoded(column.value, shared_.dataset.column(column.name).field);
  }
  if (!column.value.is_array()) fail_argument("its '{}' is not an image", column.name);
  return images_.open_array(column.value, transposed);
}

Worker::Head Worker::fill_cache(Job& job) {
  Head head{true, 0};
  for (size_t i = 0; i < job.sample.size(); ++i) {
    NamedValue& column = job.sample[i];
    const ColumnRecipe& recipe = shared_.recipe.of(job.step, i, column.name);
    const Kind kind = column.value.kind;
    if (kind == Kind::kMissing || (kind != Kind::kEncodedImage && recipe.cacheable == 0)) continue;
    ImagePlan& plan = open_image(column, false);
    recipe.plan(plan, job.key, 0, recipe.cacheable);
    if (plan.defer_transposition()) head.transposed |= MemoryCache::Transposed{1} << i;
    column.value = images_.render();
  }
  shared_.memory_cache->put(job.row, job.sample, head.transposed);
  return head;
}

void Worker::finish_column(Job& job, size_t column, const Head& head) {
  auto& [name, value] = job.sample[column];
  if (value.kind == Kind::kMissing) return;
  const bool last = job.step == shared_.recipe.last_phase();
  const bool planar = last && shared_.options.layout == Layout::kNchw;
  const bool transposed = head.applied && (head.transposed >> column & 1) != 0;
  const ColumnRecipe& recipe = shared_.recipe.of(job.step, column, name);
  const size_t first = head.applied ? recipe.cacheable : 0;
  const bool regroups = planar && value.kind == Kind::kImage;
  const bool splits = regroups && value.shape[2] > 1;

  if (value.kind == Kind::kEncodedImage || first < recipe.transforms.size() || transposed ||
      (splits && value.dtype == DType::kUint8)) {
    const Tiles* tiles = job.step == 0 && !head.applied ? reader_.tiles(column) : nullptr;
    ImagePlan& plan =
        tiles != nullptr ? images_.open_tiles(*tiles) : open_image(job.sample[column], transposed);
    recipe.plan(plan, job.key, first, recipe.transforms.size());
    if (!last) {
      value = images_.render();
      return;
    }
    Value result = place(column, name, Kind::kImage, plan.dtype(), images_.shape(planar));
    images_.render({result.writable(), planar,
                    !result.owner && result.bytes.size() * builder_->size() > kStreamBytes});
    value = std::move(result);
  } else if (last && value.is_array()) {
    const Shape& shape = value.shape;
    Value result = place(column, name, value.kind, value.dtype,
                         regroups ? Shape{shape[2], shape[0], shape[1]} : shape);
    if (splits) {
      copy_as_planes(value, result.writable());
    } else {
      std::ranges::copy(value.bytes, result.writable());
    }
    value = std::move(result);
  } else if (!value.owner) {
    value = value.copy();
  }
}

Value Worker::place(size_t column, const std::string& name, Kind kind, DType dtype,
                    const Shape& shape) {
  if (column >= stacks_.size()) stacks_.resize(column + 1);
  const BatchBuilder::Stack*& stack = stacks_[column];
  if (stack == nullptr || (shared_.recipe.last_phase() > 0 && stack->name != name)) {
    if (builder_->always_list(name, kind)) return Value::allocate(kind, dtype, shape);
    stack = &builder_->stack(name, dtype, shape);
  }
  if (stack->dtype != dtype || stack->shape != shape) return Value::allocate(kind, dtype, shape);
  return {kind, dtype, shape, {stack->place(index_), stack->bytes}, nullptr};
}

}  // namespace headrace

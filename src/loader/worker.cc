#include "loader/worker.h"

#include <algorithm>
#include <cstring>
#include <ranges>

#include "base/clock.h"
#include "base/fail.h"
#include "store/kept_file.h"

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

Worker::Worker(Loader::Shared& shared)
    : shared_(shared), images_(shared.seek_cache.get()), follower_(shared.recipe.targets()) {
  // The memory cache keeps what later crops will need too.
  for (size_t i = 0; i < shared.dataset.columns().size() && !shared.memory_cache; ++i) {
    if (!shared.recipe.of(0, i, {}).empty()) reader_.leave_tiles(i);
  }
}

BatchTimes Worker::run(std::span<Job> jobs, size_t first_index, const Sampler::Epoch& epoch,
                       BatchBuilder& builder, const std::atomic<bool>& cancelled) {
  const double start = now();
  KeptFile kept;
  builder_ = &builder;
  stacks_.clear();
  index_ = first_index;
  epoch_ = epoch.number();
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
  // Only an encoded image needs one of the bits that say which are transposed.
  const auto is_encoded = [](const NamedValue& each) {
    return each.value.kind == Kind::kEncodedImage;
  };
  if (cache != nullptr && !head.applied && job.step == recipe.data_phase() && !cache->full() &&
      std::ranges::none_of(job.sample | std::views::drop(8 * sizeof head.transposed), is_encoded)) {
    head = fill_cache(job);
  }
  // The images that lead other columns, or add some, go first.
  finished_.clear();
  for (size_t column = 0, count = job.sample.size(); column < count && recipe.reshapes();
       ++column) {
    const ColumnRecipe& own = recipe.of(job.step, column, job.sample[column].name);
    if (!own.leads && own.views.empty()) continue;
    finished_.push_back(column);
    own.views.empty() ? finish_column(job, column, head) : make_views(job, column, head);
  }
  for (size_t column = 0; column < job.sample.size(); ++column) {
    if (std::ranges::count(finished_, column) == 0) finish_column(job, column, head);
  }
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
    const bool leads = recipe.leads && recipe.cacheable > 0;
    if (leads) follower_.track(job.sample, Follower::Boxes::kAsDeclared, plan);
    recipe.plan(plan, {job.key, epoch_}, 0, recipe.cacheable);
    if (leads) follower_.move_all(job.sample, plan, Follower::Boxes::kCorners);
    if (plan.defer_transposition()) head.transposed |= MemoryCache::Transposed{1} << i;
    column.value = images_.render();
  }
  shared_.memory_cache->put(job.row, job.sample, head.transposed);
  return head;
}

// Plans what the memory cache has not done yet, and moves the targets.
ImagePlan& Worker::plan_column(Job& job, size_t column, const Head& head) {
  using Boxes = Follower::Boxes;
  const ColumnRecipe& recipe = shared_.recipe.of(job.step, column, job.sample[column].name);
  const size_t first = head.applied ? recipe.cacheable : 0;
  const Tiles* tiles = job.step == 0 && !head.applied ? reader_.tiles(column) : nullptr;
  ImagePlan& plan = tiles != nullptr ? images_.open_tiles(*tiles)
                                     : open_image(job.sample[column], head.is_transposed(column));
  if (recipe.leads)
    follower_.track(job.sample, first > 0 ? Boxes::kCorners : Boxes::kAsDeclared, plan);
  recipe.plan(plan, {job.key, epoch_}, first);
  if (recipe.leads)
    follower_.move_all(job.sample, plan,
                       recipe.views.empty() ? Boxes::kAsDeclared : Boxes::kCorners);
  return plan;
}

Value Worker::render_placed(size_t column, const std::string& name) {
  const bool planar = shared_.options.layout == Layout::kNchw;
  Value result = place(column, name, Kind::kImage, images_.dtype(), images_.shape(planar));
  images_.render({result.writable(), planar,
                  !result.owner && result.bytes.size() * builder_->size() > kStreamBytes});
  return result;
}

// The first view of each column takes its place, and the others are added to the sample.
void Worker::make_views(Job& job, size_t column, const Head& head) {
  Sample& sample = job.sample;
  const ColumnRecipe& recipe = shared_.recipe.of(job.step, column, sample[column].name);
  if (sample[column].value.kind == Kind::kMissing) fail_data("its '{}' is missing", recipe.name);
  const ImagePlan& common = plan_column(job, column, head);
  const size_t count = recipe.views.size();
  const Sample before = sample;
  const auto add = [&](size_t from, size_t view, Value value) {
    NamedValue& place = view == 0 ? sample[from] : sample.emplace_back();
    place = {fmt::format("{}{}{}", before[from].name, kViewMark, view), std::move(value)};
    return &place - sample.data();
  };
  view_plans_.resize(count);
  Box needed;
  for (size_t view = 0; view < count; ++view) {
    ImagePlan& plan = view_plans_[view];
    reset_for_view(plan, common);
    if (recipe.leads) follower_.track(before, Follower::Boxes::kCorners, plan);
    recipe.views[view].plan(plan, {job.key, epoch_});
    needed = unite(needed, plan.source_box());
    for (size_t i = 0; i < before.size() && recipe.leads; ++i) {
      if (const Targets::Member* member = shared_.recipe.targets().find(before[i].name))
        add(i, view, follower_.moved(*member, before[i].value, plan, Follower::Boxes::kAsDeclared));
    }
  }
  images_.keep_planes(needed.empty() ? Box{0, 0, 1, 1} : needed);
  for (size_t view = 0; view < count; ++view) {
    const size_t index = finished_.emplace_back(add(column, view, {}));
    images_.open_planes(view_plans_[view]);
    sample[index].value = render_placed(index, sample[index].name);
  }
}

void Worker::finish_column(Job& job, size_t column, const Head& head) {
  auto& [name, value] = job.sample[column];
  if (value.kind == Kind::kMissing) return;
  const bool last = job.step == shared_.recipe.last_phase();
  const bool planar = last && shared_.options.layout == Layout::kNchw;
  const ColumnRecipe& recipe = shared_.recipe.of(job.step, column, name);
  const size_t first = head.applied ? recipe.cacheable : 0;
  const bool regroups = planar && value.kind == Kind::kImage;
  const bool splits = regroups && value.shape[2] > 1;

  if (value.kind == Kind::kEncodedImage || first < recipe.transforms.size() ||
      head.is_transposed(column) || recipe.leads || (splits && value.dtype == DType::kUint8)) {
    plan_column(job, column, head);
    value = last ? render_placed(column, name) : images_.render();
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
    if (builder_->always_list(name, kind, shape.size())) return Value::allocate(kind, dtype, shape);
    stack = &builder_->stack(name, dtype, shape);
  }
  if (stack->dtype != dtype || stack->shape != shape) return Value::allocate(kind, dtype, shape);
  return {kind, dtype, shape, {stack->place(index_), stack->bytes}, nullptr};
}

}  // namespace headrace

#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "headrace/cache.h"
#include "headrace/dataset.h"
#include "headrace/error.h"
#include "headrace/order.h"
#include "headrace/transforms.h"

namespace headrace {

enum class Layout : uint8_t { kNchw, kNhwc };
enum class OnError : uint8_t { kRaise, kSkip };

// The transforms of each column that has some.
using ColumnTransforms = std::map<std::string, TransformList>;

struct LoaderOptions {
  OrderOptions order;
  std::vector<std::string> columns;  // Those to read; empty for all.
  // A sample goes through these phases in turn, and through the host between each two (see
  // HostWork). A program without host code has one: `{{{"image", list}}}`.
  std::vector<ColumnTransforms> phases;
  TransformList batch_transforms;
  // The columns that have a value for each box, and lose it with the box. Unset, they are masks and
  // keypoints of three axes, arrays whose first axis is ragged, and "labels", "area" and "iscrowd".
  std::optional<std::vector<std::string>> per_object;
  bool host_sees_samples = false;  // Whole ones, in which it may have padded the targets.
  bool host_finishes_batches = false;
  Layout layout = Layout::kNchw;
  bool stack_images = true;  // False makes a list of each image column.
  bool with_index = false;
  OnError on_error = OnError::kRaise;
  int threads = 0;  // 0 for `default_threads()`.
  // Bytes for what is read and made ahead, and for `cache_in_memory`. 0 for the default.
  uint64_t memory = 0;
  bool cache_in_memory = false;
  CacheOptions seek_cache;
  // If set, it supplies the large buffers of batches, such as pinned ones. They are reused.
  Allocator allocator;
};

// The cores that this process may use, by its affinity and its cgroup, shared among the ranks of
// the host.
int default_threads();

struct Skipped {
  SampleError error;
  std::optional<int64_t> stand_in;  // The row that was tried in its place.
};

// Times of day are seconds on the monotonic clock; the rest is summed over threads.
struct BatchTimes {
  double started = 0;
  double ready = 0;
  double read = 0;
  double decode = 0;
  double transform = 0;
};

struct Batch {
  int64_t step = 0;  // Counted from the start of its pass.
  int64_t size = 0;
  std::vector<ValueColumn> columns;
  std::vector<Skipped> skipped;
  BatchTimes times;

  [[nodiscard]] const ValueColumn& operator[](std::string_view name) const;
};

// A sample on its way through the host.
struct HostSample {
  int step = 0;  // It comes from the phase of this number.
  int64_t row = 0;
  uint64_t key = 0;  // For random numbers: follows from the seed, the epoch and the draw.
  Sample sample;     // The host replaces it, with values that own their memory,
  std::optional<std::string> failure;  // or says why it cannot.
};

// The host is a program around the library, such as Python, whose code must run on a thread of its
// own. That thread takes work, does it and gives it back; the loader never calls the host.
struct HostWork {
  std::vector<HostSample*> samples;  // Valid until the work is given back.
  std::optional<Batch> batch;        // Instead of samples, under `host_finishes_batches`.
};

// One pass over the data. Its threads start when a batch is first asked for, and end with it.
class Pass {
 public:
  struct State;
  explicit Pass(std::shared_ptr<State> state);
  Pass(Pass&&) noexcept = default;
  Pass& operator=(Pass&&) = delete;
  ~Pass();

  // Waits for the next batch; empty at the end. After an exception the pass is closed.
  std::optional<Batch> next();
  // Whether `next` would now return without waiting.
  bool wait(std::chrono::milliseconds timeout);
  // Stops the threads, which finish only the sample that they are at.
  void close();

  [[nodiscard]] int64_t epoch() const;
  [[nodiscard]] int64_t steps() const;

  // For the host's thread. `take_host_work` waits, and is empty once the pass is closed. A batch
  // that the host has taken comes out of `next` without its columns.
  std::optional<HostWork> take_host_work();
  void finish_host_work();
  // Makes `next` return nothing, without counting that as the end of the epoch.
  void interrupt();
  // For random numbers: follows from the seed, the epoch and the draws of a step.
  [[nodiscard]] uint64_t batch_key(int64_t step) const;
  // For a native transform that comes after the host's. `place` counts both kinds.
  void transform_batch(const TransformPtr& transform, uint64_t place, int64_t step,
                       std::vector<ValueColumn>& columns) const;

  // The two halves of `next`, for a host that may yet fail to hand a batch on. `count_step` counts
  // one as delivered or, if all are, ends the epoch and returns false.
  std::optional<Batch> take();
  bool count_step();

  // For making batches in forked processes: each copy of the pass takes every `count`th step, and
  // the original only counts them.
  void share(int index, int count);

 private:
  std::shared_ptr<State> state_;
};

// Makes batches whose bytes depend on the seed, the epoch and the draw alone. Use a loader and
// each of its passes from one thread at a time.
class Loader {
 public:
  Loader(Dataset dataset, LoaderOptions options);

  // Starts the next epoch, or the rest of one after `load_state`.
  Pass pass();
  // The steps of a whole epoch on this rank.
  [[nodiscard]] int64_t size() const;
  [[nodiscard]] int threads() const;
  // Empty unless it shuffles blocks.
  [[nodiscard]] std::optional<Blocks> blocks() const;
  // Those that this rank draws at a step of an unbroken epoch. It reads nothing.
  [[nodiscard]] std::vector<int64_t> rows_of(int64_t epoch, int64_t step) const;
  // The passes that the transforms of a phase make over an example, in words.
  [[nodiscard]] std::vector<std::string> explain(int phase = 0) const;

  [[nodiscard]] int64_t epoch() const;
  // Picks the epoch of the next pass. Naming the current epoch keeps a loaded position.
  void set_epoch(int64_t epoch);

  // Counts the batches that `next` has returned. Any rank's state serves every rank.
  [[nodiscard]] LoaderState state() const;
  // Adopts the seed and the sizes of the blocks, and under kAuto the kind of shuffle.
  void load_state(const LoaderState& state);

  struct Shared;

 private:
  std::shared_ptr<Shared> shared_;
};

// A column that changes when its image moves.
struct TargetColumn {
  std::string name;
  Field field;
  bool per_object = false;
};
// If there are boxes, the first has those to which the objects belong.
std::vector<TargetColumn> targets_of(const Dataset& dataset,
                                     const std::optional<std::vector<std::string>>& per_object);
// The column that targets such as `follower` go with, given those that transforms move. Throws
// Error if it could be several.
std::string leader_among(const Dataset& dataset, const std::set<std::string>& moving,
                         const std::string& follower);

// A row with its images decoded, as height x width x channels. Throws SampleError.
Sample read_sample(const Dataset& dataset, int64_t row);
// A part of the first two axes of one image or array. Of tiles, only those under it are read.
Value read_crop(const Dataset& dataset, int64_t row, std::string_view column, const Box& box);
// The height and width of each image as it is decoded, as N x 2 int64; zeros for a missing one.
// A native data set knows them without reading any image.
Value image_sizes(const Dataset& dataset, std::string_view column);

}  // namespace headrace

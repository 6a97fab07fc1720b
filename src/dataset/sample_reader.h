#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "dataset/fetched.h"
#include "headrace/dataset.h"
#include "headrace/error.h"

namespace headrace {

// Fetches the rows of a data set into buffers that it reuses. Use one on each thread.
class SampleReader {
 public:
  // Values without an owner are valid until the next call, and while `dataset` and `ahead` live.
  void read(const Dataset& dataset, int64_t row, Sample& sample, const Fetched& ahead = {});

  // From now on, values of the column that are stored in tiles come without their bytes.
  void leave_tiles(size_t column);
  // Those of the last row, if its value came without its bytes.
  [[nodiscard]] const Tiles* tiles(size_t column) const { return fetches_[column].tiles.get(); }

  // Has the CPU fetch the values of a row that are in memory, without waiting for them.
  static void prefetch(const Dataset& dataset, int64_t row);

  // Tells the stores which bytes a row will need.
  void expect(const Dataset& dataset, int64_t row);

  // If many reads have had to wait for a disk since it last said so: the shortest of those waits.
  std::optional<double> take_latency();

  // The seconds spent waiting for stores since the last call.
  double take_seconds() { return std::exchange(seconds_, 0); }

 private:
  struct Fetch {
    const Store* store = nullptr;
    Extent extent;
    Scratch<uint8_t> room;
    ByteView bytes;
    bool leaves_tiles = false;  // These two belong to the column of the same index.
    std::shared_ptr<const Tiles> tiles;
  };

  void read_timed(Fetch& fetch);

  std::vector<Fetch> fetches_;
  bool suspect_ = false;
  int slowness_ = 0;
  double latency_ = 0;
  Extent expected_;
  double seconds_ = 0;
};

// Brings all the columns that a row takes from the group of one of its cells into the cache at
// once. They stay there while the result is held.
std::vector<SourcePtr> decode_together(const Dataset& dataset, int64_t row,
                                       const Source::Cell& one);

inline constexpr std::string_view kSkipAdvice = "pass on_error=\"skip\" to go on without it";

// Whether an error is the fault of one sample, rather than of the machine or the caller.
inline bool blames_sample(const Error& error) {
  if (dynamic_cast<const StoreError*>(&error) != nullptr) return false;
  return error.kind() == ErrorKind::kBadData || error.kind() == ErrorKind::kNotFound ||
         error.kind() == ErrorKind::kPermission;
}

// Returns `row` as a count from the start. Throws Error if it is out of range.
int64_t checked_row(int64_t row, int64_t size);

// Calls `action`, and turns the errors that blame the sample into SampleError.
template <class Action>
auto naming_row(const Dataset& dataset, int64_t row, const Action& action) {
  try {
    return action();
  } catch (const Error& error) {
    if (!blames_sample(error)) throw;
    throw SampleError(row, dataset.location(row), error.what());
  }
}

}  // namespace headrace

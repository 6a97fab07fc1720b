#include "codec/jpeg/point_finder.h"

#include <algorithm>
#include <utility>

#include "codec/jpeg/skip_tables.h"

#ifndef HEADRACE_POINT_FINDER_TYPES
#define HEADRACE_POINT_FINDER_TYPES
namespace headrace::jpeg {

// A stretch of the scan that one lane walks, recording where each block starts.
struct Stretch {
  uint32_t bit;    // The next to read.
  uint32_t state;  // Of SkipTables.
  uint32_t stop;   // The bit at which the next stretch starts.
  uint32_t* starts;
  uint32_t* next;   // The entry of the block after the current one.
  uint32_t* limit;  // Walking stops once `next` is here, or at most kOvershoot further.

  [[nodiscard]] bool done() const { return bit >= stop || next >= limit; }
};

inline constexpr size_t kFinderLanes = 4;

struct PointFinder::State {
  std::array<Stretch, kFinderLanes> lanes{};
  SkipTables tables;
  Scratch<uint32_t> starts;
  std::vector<Stretch> stretches;
};

}  // namespace headrace::jpeg
#endif

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "codec/jpeg/point_finder.cc"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

// Nothing here uses vectors. It is compiled for each target to get that target's bit instructions.
HWY_BEFORE_NAMESPACE();
namespace headrace::HWY_NAMESPACE {
namespace {

using jpeg::Frame;
using jpeg::Scan;
using jpeg::SkipTables;
using jpeg::Stretch;
using State = jpeg::PointFinder::State;

constexpr size_t kLanes = jpeg::kFinderLanes;
constexpr int kStepsPerWindow = 3;
constexpr int kOvershoot = kStepsPerWindow + 2;
// Marks the start of a block that holds an error. A blind lane meets many that are not real.
constexpr uint32_t kFault = uint32_t{1} << 31;

// Passes one symbol, however long. After an error it goes on with the next block.
HWY_NOINLINE void step_slowly(const SkipTables& tables, const uint8_t* scan, Stretch& lane) {
  jpeg::Symbol symbol;
  if (!SkipTables::overfilled(lane.state)) {
    symbol = tables.code_of(lane.state).decode(jpeg::window_at(scan, lane.bit));
  }
  if (symbol.code_length == 0) {
    lane.next[-1] |= kFault;
    lane.bit += 1;
    lane.state = tables.base[lane.state] / SkipTables::kStride * SkipTables::kStride +
                 SkipTables::kEndOfBlock;
  } else {
    lane.bit += symbol.length();
    lane.state = tables.base[lane.state] + SkipTables::advance_of(symbol);
  }
  *lane.next = lane.bit;
  lane.next += tables.ends_block[lane.state];
}

// Returns false if the lane needs a slow step.
HWY_INLINE bool step(const SkipTables& tables, Stretch& lane, uint64_t& window, size_t& state,
                     uint32_t*& next) {
  const SkipTables::Skip& skip =
      tables.skips[tables.table[state] + (window >> (64 - SkipTables::kBits))];
  const uint32_t bits = skip.bits;
  if (HWY_UNLIKELY(bits == 0)) return false;
  state = size_t{tables.base[state]} + skip.advance;
  window <<= bits;
  *next = lane.bit += bits;
  next += tables.ends_block[state];
  return true;
}

// Walks the lanes in lockstep until one is done or needs a slow step, and returns that lane.
template <size_t... kLane>
HWY_NOINLINE size_t walk(State& all, const uint8_t* scan, std::index_sequence<kLane...> /*lanes*/) {
  auto& lanes = all.lanes;
  size_t state[] = {lanes[kLane].state...};
  uint32_t* next[] = {lanes[kLane].next...};
  size_t stopped = 0;
  const auto stop = [&](size_t lane) {
    stopped = lane;
    return true;
  };
  for (;;) {
    if (((HWY_UNLIKELY(lanes[kLane].bit >= lanes[kLane].stop ||
                       next[kLane] >= lanes[kLane].limit) &&
          stop(kLane)) ||
         ...))
      break;
    uint64_t window[] = {jpeg::window_at(scan, lanes[kLane].bit)...};
    const auto step_all = [&]() HWY_ATTR __attribute__((always_inline)) {
      // Without this the compiler keeps `bit` in a register and spills what matters.
      asm volatile("" ::: "memory");
      return ((step(all.tables, lanes[kLane], window[kLane], state[kLane], next[kLane]) ||
               !stop(kLane)) &&
              ...);
    };
    static_assert(kStepsPerWindow == 3);
    if (!step_all() || !step_all() || !step_all()) break;  // NOLINT(misc-redundant-expression)
    asm volatile("" ::: "memory");
  }
  ((lanes[kLane].state = static_cast<uint32_t>(state[kLane]), lanes[kLane].next = next[kLane]),
   ...);
  return stopped;
}

// Walks each stretch to its stop. A lane with nothing left to do walks the scan's head in vain,
// which costs no time and spares a loop for each number of lanes.
void walk_all(State& state, const Scan& scan) {
  auto& lanes = state.lanes;
  auto& stretches = state.stretches;
  constexpr int kIdleBlocks = 256;
  std::array<uint32_t, kIdleBlocks + kOvershoot> unused;  // NOLINT(*-member-init)
  const Stretch idle{0, 0, scan.bits(), unused.data(), &unused[1], &unused[kIdleBlocks]};
  std::array<Stretch*, kLanes> owners{};
  size_t taken = 0;
  const auto take = [&](size_t lane) {
    owners[lane] = taken < stretches.size() ? &stretches[taken++] : nullptr;
    lanes[lane] = owners[lane] != nullptr ? *owners[lane] : idle;
  };
  for (size_t lane = 0; lane < kLanes; ++lane) take(lane);
  for (size_t left = stretches.size(); left > 0;) {
    const size_t lane = walk(state, scan.data(), std::make_index_sequence<kLanes>());
    if (!lanes[lane].done()) {
      step_slowly(state.tables, scan.data(), lanes[lane]);
      continue;
    }
    if (owners[lane] != nullptr) {
      *owners[lane] = lanes[lane];
      --left;
    }
    take(lane);
  }
}

// Walks on past the stop until `end` is filled in. Returns false if the scan ends first.
bool extend(State& state, const Scan& scan, Stretch& stretch, const uint32_t* end) {
  Stretch& lane = state.lanes[0];
  lane = stretch;
  lane.stop = scan.bits();
  lane.limit = lane.starts + (end - lane.starts) + 1;
  while (!lane.done()) {
    walk(state, scan.data(), std::make_index_sequence<1>());
    if (!lane.done()) step_slowly(state.tables, scan.data(), lane);
  }
  stretch = lane;
  return stretch.next > end;
}

// Cuts the scan into its restart intervals, or into one stretch for each lane.
void cut(const Frame& frame, const Scan& scan, State& state) {
  constexpr uint32_t kMinBlindBits = 2048;
  const bool blind = frame.intervals() == 1;
  const uint32_t count =
      blind ? std::clamp<uint32_t>(scan.bits() / kMinBlindBits, 1, kLanes) : frame.intervals();
  const size_t blocks = static_cast<size_t>(std::min(frame.interval_mcus(), frame.mcus())) *
                        frame.layout.mcu_blocks();
  const size_t room = blocks + 1 + kOvershoot;
  uint32_t* starts = state.starts.reset(room * count);
  const auto first_bit = [&](uint32_t i) {
    return blind ? static_cast<uint32_t>(uint64_t{scan.bits()} * i / count)
                 : scan.interval_start(static_cast<int>(i));
  };
  state.stretches.clear();
  for (uint32_t i = 0; i < count; ++i, starts += room) {
    starts[0] = first_bit(i);
    state.stretches.push_back(
        {first_bit(i), 0, first_bit(i + 1), starts, starts + 1, starts + blocks + 1});
  }
}

// Yields the block starts of one true MCU after another.
class McuTrail {
 public:
  McuTrail(const Frame& frame, const Scan& scan, State& state)
      : scan_(scan),
        state_(state),
        blocks_(frame.layout.mcu_blocks()),
        last_(&state.stretches.back()),
        blind_(frame.intervals() == 1) {
    enter(state.stretches.data());
  }

  void enter(Stretch* stretch) {
    stretch_ = stretch;
    mcu_ = stretch->starts;
    room_end_ = stretch->limit;
    const bool meets = blind_ && stretch != last_;
    rival_ = meets ? stretch[1].starts : nullptr;
    meet_from_ = meets ? stretch[1].starts[0] & ~kFault : UINT32_MAX;
  }

  // Returns null if the MCU is not complete. The entry after its blocks is where it ends.
  HWY_INLINE const uint32_t* next() {
    while (HWY_UNLIKELY((*mcu_ & ~kFault) >= meet_from_) && meet()) {
    }
    if (HWY_UNLIKELY(mcu_ + blocks_ >= stretch_->next) && !complete_mcu()) return nullptr;
    return std::exchange(mcu_, mcu_ + blocks_);
  }

 private:
  bool complete_mcu() {
    // Before it fell into step, a blind lane may have filled its room with blocks that are not
    // real.
    if (mcu_ + blocks_ >= room_end_) {
      const uint32_t* end = stretch_->next;
      stretch_->next = std::copy(mcu_, end, stretch_->starts);
      mcu_ = stretch_->starts;
    }
    return extend(state_, scan_, *stretch_, mcu_ + blocks_);
  }

  // Moves to the next stretch if that has an MCU that starts where ours does.
  bool meet() {
    const uint32_t bit = *mcu_ & ~kFault;
    Stretch& other = stretch_[1];
    while (rival_ + blocks_ < other.next && (*rival_ & ~kFault) < bit) rival_ += blocks_;
    if ((*rival_ & ~kFault) != bit) return false;
    const uint32_t* met = rival_;
    enter(&other);
    mcu_ = met;
    return true;
  }

  const Scan& scan_;
  State& state_;
  ptrdiff_t blocks_;
  Stretch* last_;
  bool blind_;
  Stretch* stretch_ = nullptr;
  const uint32_t* mcu_ = nullptr;
  const uint32_t* room_end_ = nullptr;
  const uint32_t* rival_ = nullptr;
  uint32_t meet_from_ = 0;
};

}  // namespace

bool find_points(const Frame& frame, const Scan& scan, State& state, jpeg::SeekPoints& points) {
  const jpeg::Layout& layout = frame.layout;
  const SkipTables& tables = state.tables;
  cut(frame, scan, state);
  walk_all(state, scan);

  McuTrail trail(frame, scan, state);
  const int luma_blocks = layout.luma_blocks();
  const int mcu_blocks = layout.mcu_blocks();
  const int cr_table = layout.dc_table(2);
  const int columns = frame.mcu_columns();
  const int segment_mask = layout.segment_mcus() - 1;
  uint32_t faults = 0;
  const auto difference = [&](uint32_t start, int table) {
    faults |= start;
    const uint64_t window = jpeg::window_at(scan.data(), start & ~kFault);
    return static_cast<uint32_t>(tables.dc_symbol(table, window).value(window));
  };
  points.resize(frame.segments());
  jpeg::SeekPoint* point = points.data();
  for (int interval = 0, column = 0; interval < frame.intervals(); ++interval) {
    if (interval > 0) trail.enter(&state.stretches[interval]);
    const int mcus =
        std::min(frame.interval_mcus(), frame.mcus() - interval * frame.interval_mcus());
    std::array<uint32_t, jpeg::kMaxComponents> dc{};
    uint32_t end = 0;
    for (int i = 0; i < mcus; ++i, column = column + 1 == columns ? 0 : column + 1) {
      const uint32_t* starts = trail.next();
      if (starts == nullptr) return false;
      if ((column & segment_mask) == 0) {
        *point++ = {starts[0],
                    {static_cast<int16_t>(dc[0]), static_cast<int16_t>(dc[1]),
                     static_cast<int16_t>(dc[2])}};
      }
      for (int block = 0; block < luma_blocks; ++block) dc[0] += difference(starts[block], 0);
      if (mcu_blocks > luma_blocks) {
        dc[1] += difference(starts[luma_blocks], 2);
        dc[2] += difference(starts[luma_blocks + 1], cr_table);
      }
      end = starts[mcu_blocks] & ~kFault;
    }
    // Spare bytes are common at the end of a scan. Before a restart marker they mean damage.
    const uint32_t stop = scan.interval_start(interval + 1);
    if (end > stop || (interval + 1 < frame.intervals() && stop - end >= 8)) return false;
  }
  return (faults & kFault) == 0;
}

}  // namespace headrace::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace {
HWY_EXPORT(find_points);

jpeg::PointFinder::PointFinder() = default;
jpeg::PointFinder::~PointFinder() = default;

bool jpeg::PointFinder::find(const Frame& frame, const Scan& scan, SeekPoints& points) {
  // A block takes two bits or more, which bounds the memory that a lying header can claim.
  if (int64_t{frame.mcus()} * frame.layout.mcu_blocks() * 2 > scan.bits()) return false;
  if (!state_) state_ = std::make_unique<State>();
  state_->tables.prepare(frame);
  return HWY_DYNAMIC_DISPATCH(find_points)(frame, scan, *state_, points);
}

}  // namespace headrace
#endif

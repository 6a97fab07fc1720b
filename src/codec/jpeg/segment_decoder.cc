#include "codec/jpeg/segment_decoder.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "codec/jpeg/decode_tables.h"

#ifndef HEADRACE_SEGMENT_DECODER_TYPES
#define HEADRACE_SEGMENT_DECODER_TYPES
namespace headrace::jpeg {

// A lane takes two registers; a sixth would spill on x86-64.
inline constexpr size_t kLanes = 5;

struct Lane {
  // `window` holds the bits from `bytes` on, less those passed, and then a single set bit. The
  // zeros after that bit count what has been passed, which saves a register.
  const uint8_t* bytes;
  uint64_t window;
  size_t position;
  size_t end;     // The position at which the segment, or its restart interval, ends.
  int16_t value;  // The coefficient at `position`.

  int row;  // Of the segment's first MCU; negative while the lane idles.
  int column;
  int mcus;
};

// One allocation, so that the inner loop reaches everything from one register.
struct SegmentDecoder::State {
  std::array<Lane, kLanes> lanes{};
  DecodeTables tables;
  // All zero between segments.
  alignas(64) std::array<std::array<int16_t, size_t{kMaxSegmentBlocks} * kBlockSize>,
                         kLanes> coefficients{};
};

}  // namespace headrace::jpeg
#endif

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "codec/jpeg/segment_decoder.cc"
#include <hwy/foreach_target.h>

#include "codec/jpeg/idct-inl.h"

HWY_BEFORE_NAMESPACE();
namespace headrace::HWY_NAMESPACE {
namespace {

using jpeg::DecodeTables;
using jpeg::kBlockSize;
using jpeg::kLanes;
using jpeg::Lane;
using State = jpeg::SegmentDecoder::State;
using FirstTeam = std::index_sequence<0, 1, 2>;
using SecondTeam = std::index_sequence<3, 4>;
static_assert(FirstTeam::size() + SecondTeam::size() == kLanes);

// Returns a window with at least 56 bits.
HWY_INLINE uint64_t refill(const uint8_t*& bytes, uint64_t window) {
  const auto passed = static_cast<size_t>(__builtin_ctzll(window));
  bytes += passed >> 3;
  return (load_big_endian<uint64_t>(bytes) | 1) << (passed & 7);
}

// Returns false if the lane is at its end or needs a slow step.
template <size_t kLane>
HWY_INLINE bool step(State& state, uint64_t& window, size_t& position) {
  const DecodeTables& tables = state.tables;
  if (HWY_UNLIKELY(position >= state.lanes[kLane].end)) return false;
  const size_t entry = tables.table[position] + (window >> (64 - DecodeTables::kBits));
  const uint64_t length = tables.length[entry];
  if (HWY_UNLIKELY(length == 0)) return false;
  position = (position + tables.advance[entry]) | tables.end_of_block[entry];
  state.lanes[kLane].value =
      static_cast<int16_t>((window >> (-length & 63)) + tables.offset[entry]);
  window <<= length;
  return true;
}

// Keeps the compiler from moving loads and stores across it, or holding them in scarce registers.
HWY_INLINE void fence() { asm volatile("" ::: "memory"); }

// Stores the last coefficient of some lanes. Doing so twice is harmless, and what a lane stores
// before its first step is replaced by that step.
template <size_t... kLane>
HWY_INLINE void store(State& state, const size_t* position) {
  fence();
  const std::array<size_t, sizeof...(kLane)> slots{state.tables.slot[position[kLane]]...};
  fence();
  size_t i = 0;
  ((state.coefficients[kLane][slots[i++]] = state.lanes[kLane].value), ...);
  fence();
}

// Runs the lanes in lockstep until one cannot step, and returns that lane.
//
// Cloud machines often forbid a load to pass a store whose address is not yet known, which would
// make the lanes take turns. So they form two teams, and one stores after the other has stepped.
template <size_t... kLane, size_t... kFirst, size_t... kSecond>
HWY_NOINLINE size_t run(State& state, std::index_sequence<kLane...> /*all*/,
                        std::index_sequence<kFirst...> /*first_team*/,
                        std::index_sequence<kSecond...> /*second_team*/) {
  uint64_t window[] = {state.lanes[kLane].window...};
  size_t position[] = {state.lanes[kLane].position...};
  size_t stopped = 0;
  const auto stop = [&](size_t lane) {
    stopped = lane;
    return true;
  };
  const auto step_all = [&]() HWY_ATTR __attribute__((always_inline)) {
    if (((!step<kFirst>(state, window[kFirst], position[kFirst]) && stop(kFirst)) || ...)) {
      return false;
    }
    store<kSecond...>(state, position);
    if (((!step<kSecond>(state, window[kSecond], position[kSecond]) && stop(kSecond)) || ...)) {
      return false;
    }
    store<kFirst...>(state, position);
    return true;
  };
  do {
    ((window[kLane] = refill(state.lanes[kLane].bytes, window[kLane])), ...);
  } while (step_all() && step_all() && step_all());  // NOLINT(misc-redundant-expression)
  store<kLane...>(state, position);
  ((state.lanes[kLane].window = window[kLane], state.lanes[kLane].position = position[kLane]), ...);
  return stopped;
}

// Decodes a symbol that is too long for the tables. Returns false if there is no such code.
HWY_INLINE bool step_slowly(State& state, size_t index) {
  Lane& lane = state.lanes[index];
  const DecodeTables& tables = state.tables;
  const uint64_t window = refill(lane.bytes, lane.window);
  const jpeg::Symbol symbol =
      tables.codes[tables.table[lane.position] >> DecodeTables::kBits].decode(window);
  lane.position = (lane.position + symbol.advance) | (symbol.end_of_block ? kBlockSize - 1 : 0);
  lane.value = static_cast<int16_t>(symbol.value(window));
  state.coefficients[index][tables.slot[lane.position]] = lane.value;
  lane.window = window << symbol.length();
  return symbol.code_length != 0;
}

// Deals the segments of a band to the lanes, and turns finished segments into samples.
class BandDecoder {
 public:
  BandDecoder(State& state, const jpeg::Frame& frame, const jpeg::Scan& scan,
              const jpeg::SeekPoints& points, const jpeg::Band& band)
      : state_(state),
        scan_(scan),
        points_(points),
        band_(band),
        layout_(frame.layout),
        restart_interval_(frame.restart_interval),
        mcu_columns_(frame.mcu_columns()),
        segment_columns_(frame.segment_columns()),
        segment_mcus_(layout_.segment_mcus()),
        segment_shift_(std::countr_zero(static_cast<unsigned>(segment_mcus_))),
        mcu_positions_(static_cast<size_t>(layout_.mcu_blocks()) * kBlockSize),
        left_column_(band.first_column & -segment_mcus_),
        row_(band.first_row),
        column_(left_column_) {}

  bool decode() {
    for (Lane& lane : state_.lanes) take_segment(lane);
    bool sound = true;
    while (busy_ > 0 && sound) {
      const size_t index =
          run(state_, std::make_index_sequence<kLanes>(), FirstTeam(), SecondTeam());
      Lane& lane = state_.lanes[index];
      if (lane.position < lane.end) {
        sound = step_slowly(state_, index);
      } else if (lane.position > lane.end) {
        sound = false;
      } else if (lane.position < position_after(lane.mcus)) {
        restart(lane);
      } else {
        if (lane.row >= 0) sound = finish(lane, state_.coefficients[index].data());
        take_segment(lane);
      }
    }
    for (auto& coefficients : state_.coefficients) coefficients.fill(0);
    return sound;
  }

 private:
  [[nodiscard]] size_t position_after(int mcus) const {
    return DecodeTables::kStart + mcus * mcu_positions_;
  }
  [[nodiscard]] const jpeg::SeekPoint& point_at(int row, int column) const {
    return points_[row * segment_columns_ + (column >> segment_shift_)];
  }
  [[nodiscard]] int first_mcu(const Lane& lane) const {
    return lane.row * mcu_columns_ + lane.column;
  }

  // Starts the lane at `bit`, with `done` MCUs of its segment behind it.
  void seek(Lane& lane, uint32_t bit, int done) const {
    lane.bytes = scan_.data() + (bit >> 3);
    lane.window = uint64_t{1} << (bit & 7);
    lane.position = position_after(done);
    int until = lane.mcus;
    if (restart_interval_ > 0) {
      until =
          std::min(until, done + restart_interval_ - (first_mcu(lane) + done) % restart_interval_);
    }
    lane.end = position_after(until);
  }

  void restart(Lane& lane) const {
    const auto done = static_cast<int>((lane.position - DecodeTables::kStart) / mcu_positions_);
    seek(lane, scan_.interval_start((first_mcu(lane) + done) / restart_interval_), done);
  }

  // A lane with nothing left to do decodes a segment again in vain, which costs no time and spares
  // a loop for each number of lanes.
  void take_segment(Lane& lane) {
    const bool idle = row_ == band_.end_row;
    lane.row = idle ? band_.first_row : row_;
    lane.column = idle ? left_column_ : column_;
    lane.mcus = std::min(segment_mcus_, band_.end_column - lane.column);
    seek(lane, point_at(lane.row, lane.column).bit, 0);
    if (idle) {
      lane.row = -1;
      lane.mcus = 0;
      return;
    }
    ++busy_;
    column_ += segment_mcus_;
    if (column_ >= band_.end_column) {
      column_ = left_column_;
      ++row_;
    }
  }

  // Turns the differences that the stream holds into DC coefficients.
  void sum_dc(const Lane& lane, int16_t* coefficients) const {
    jpeg::DcPredictors dc = point_at(lane.row, lane.column).dc;
    int until_restart = lane.mcus;
    if (restart_interval_ > 0) {
      until_restart = restart_interval_ - first_mcu(lane) % restart_interval_;
    }
    const int luma_blocks = layout_.luma_blocks();
    int block = 0;
    const auto add = [&](int16_t& predictor) {
      int16_t& coefficient = coefficients[state_.tables.dc_slot(block++)];
      coefficient = predictor = static_cast<int16_t>(predictor + coefficient);
    };
    for (int mcu = 0; mcu < lane.mcus; ++mcu, --until_restart) {
      if (until_restart == 0) {
        dc = {};
        until_restart = restart_interval_;
      }
      for (int i = 0; i < luma_blocks; ++i) add(dc[0]);
      if (layout_.components == 3) {
        add(dc[1]);
        add(dc[2]);
      }
    }
  }

  HWY_NOINLINE bool finish(const Lane& lane, int16_t* coefficients) {
    --busy_;
    sum_dc(lane, coefficients);
    I16s overflow = hn::Zero(kI16);
    const size_t ring_row = lane.row % band_.ring_rows;
    for (int component = 0; component < layout_.components; ++component) {
      const int columns = layout_.block_columns(component);
      const int rows = layout_.block_rows(component);
      const size_t stride = band_.strides[component];
      uint8_t* pixels = band_.planes[component] + ring_row * rows * 8 * stride +
                        static_cast<size_t>(lane.column - left_column_) * columns * 8;
      const int first_wanted = (band_.first_column - lane.column) * columns;
      for (int row = 0; row < rows; ++row, pixels += 8 * stride) {
        for (int block = 0; block < lane.mcus * columns; block += kBlocksPerVector) {
          int16_t* blocks = coefficients + jpeg::first_slot(block);
          if (block + kBlocksPerVector <= first_wanted) {
            for (int i = 0; i < 8; ++i)
              hn::Store(hn::Zero(kI16), kI16, blocks + i * jpeg::kGroupRow);
          } else {
            inverse_dct(blocks, state_.tables.quantization[component].data(), pixels + block * 8,
                        stride, overflow);
          }
        }
        coefficients += segment_mcus_ * columns * kBlockSize;
      }
    }
    return hn::AllFalse(kI16, hn::Lt(overflow, hn::Zero(kI16)));
  }

  State& state_;
  const jpeg::Scan& scan_;
  const jpeg::SeekPoints& points_;
  const jpeg::Band band_;
  const jpeg::Layout layout_;
  const int restart_interval_;
  const int mcu_columns_;
  const int segment_columns_;
  const int segment_mcus_;
  const int segment_shift_;
  const size_t mcu_positions_;
  const int left_column_;
  int row_;  // Of the next segment to deal.
  int column_;
  int busy_ = 0;
};

}  // namespace

bool decode_band(State& state, const jpeg::Frame& frame, const jpeg::Scan& scan,
                 const jpeg::SeekPoints& points, const jpeg::Band& band) {
  return BandDecoder(state, frame, scan, points, band).decode();
}

}  // namespace headrace::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace {
HWY_EXPORT(decode_band);

jpeg::SegmentDecoder::SegmentDecoder() = default;
jpeg::SegmentDecoder::~SegmentDecoder() = default;

void jpeg::SegmentDecoder::prepare(const Frame& frame, const Scan& scan, const SeekPoints& points) {
  frame_ = &frame;
  scan_ = &scan;
  points_ = &points;
  if (!state_) state_ = std::make_unique<State>();
  state_->tables.prepare(frame);
}

bool jpeg::SegmentDecoder::decode(const Band& band) {
  return HWY_DYNAMIC_DISPATCH(decode_band)(*state_, *frame_, *scan_, *points_, band);
}

}  // namespace headrace
#endif

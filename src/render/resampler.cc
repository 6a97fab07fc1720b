// The horizontal step treats a line as 32-bit pairs of pixels. A vector of outputs loads a window
// of pairs, moves to each lane the pair that it needs, and multiplies it by two weights. The next
// two taps are the same look-up one pair further on. Where the outputs of a vector lie further
// apart than a window is wide, there are several windows, each with zero weights for the others.

#include "render/resampler.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "render/resampler.cc"
#include <hwy/foreach_target.h>

#include "render/canvas-inl.h"

HWY_BEFORE_NAMESPACE();
namespace headrace::HWY_NAMESPACE {
namespace {

using State = Resampler::State;

constexpr int kLanes = kBytes / 4;
constexpr int kLineBits = 6;

void lay_out_filter(State& state) {
  const Filter& filter = state.x;
  const int vectors = divide_up(filter.outputs(), kLanes);
  state.lanes = kLanes;
  state.bases.resize(vectors);
  state.windows = state.pairs = 1;
  for (int v = 0; v < vectors; ++v) {
    const int last = std::min((v + 1) * kLanes, filter.outputs()) - 1;
    const auto [low, high] = std::minmax({filter.first(v * kLanes) / 2, filter.first(last) / 2});
    state.bases[v] = low;
    state.windows = std::max(state.windows, (high - low) / kLanes + 1);
  }
  // Outputs that lie further apart than a window is wide get a window each.
  state.windows = std::min(state.windows, kLanes);
  for (int i = 0; i < filter.outputs(); ++i) {
    state.pairs = std::max(state.pairs, (filter.first(i) % 2 + filter.taps(i) + 1) / 2);
  }

  const size_t windows = static_cast<size_t>(vectors) * state.windows;
  int32_t* indices = state.indices.reset(static_cast<size_t>(vectors) * kLanes);
  int16_t* weights = state.weights.reset(windows * state.pairs * 2 * kLanes);
  std::fill_n(indices, state.indices.size(), 0);
  std::fill_n(weights, state.weights.size(), 0);
  state.starts.assign(windows, 0);
  const bool spread = state.windows == kLanes;
  for (int i = 0; i < filter.outputs(); ++i) {
    const int vector = i / kLanes;
    const int lane = i % kLanes;
    const int pair = filter.first(i) / 2;
    const int distance = pair - state.bases[vector];
    const size_t window = vector * state.windows + (spread ? lane : distance / kLanes);
    indices[i] = spread ? 0 : distance % kLanes;
    state.starts[window] = 2 * (pair - indices[i]);
    const int lead = filter.first(i) % 2;
    const int16_t* from = filter.weights(i) - lead;
    int16_t* to = weights + window * state.pairs * 2 * kLanes + 2 * lane;
    for (int t = 0; t < lead + filter.taps(i); t += 2, to += 2 * kLanes) {
      std::memcpy(to, from + t, 2 * sizeof(int16_t));
    }
  }
}

// `rows` has an even number of entries, or one to spare. kPairs is 0 if only `pairs` tells.
template <int kPairs>
HWY_INLINE void resize_vertically(const uint8_t* const* rows, size_t offset, const int16_t* weights,
                                  int pairs, int width, int16_t* HWY_RESTRICT line) {
  constexpr int kShift = Filter::kBits - kLineBits;
  for (int x = 0; x < width; x += kBytes / 2) {
    I32s low = hn::Set(kI32, 1 << (kShift - 1));
    I32s high = low;
    for (int t = 0; t < 2 * (kPairs > 0 ? kPairs : pairs); t += 2) {
      int32_t two = 0;
      std::memcpy(&two, weights + t, sizeof two);
      const I16s both = hn::BitCast(kI16, hn::Set(kI32, two));
      const I16s upper = load_widened(rows[t] + offset + x);
      const I16s lower = load_widened(rows[t + 1] + offset + x);
      low = hn::Add(low, multiply_pairs(hn::InterleaveLower(kI16, upper, lower), both));
      high = hn::Add(high, multiply_pairs(hn::InterleaveUpper(kI16, upper, lower), both));
    }
    hn::Store(pack_blocks(hn::ShiftRight<kShift>(low), hn::ShiftRight<kShift>(high)), kI16,
              line + x);
  }
}

template <int kPlanes, int kPairs>
HWY_INLINE void resize_horizontally(const State& state, size_t line_stride, PlaneRow row) {
  constexpr int kShift = Filter::kBits + kLineBits;
  const int pairs = kPairs > 0 ? kPairs : state.pairs;
  const int windows = state.windows;
  const int outputs = state.x.outputs();
  const int16_t* const lines = state.lines.data();
  const int32_t* const indices = state.indices.data();
  const int16_t* weights = state.weights.data();
  const int* start = state.starts.data();
  for (int x = 0; x < outputs; x += kLanes) {
    const auto index = hn::IndicesFromVec(kI32, hn::Load(kI32, indices + x));
    I32s sums[kPlanes];
    for (I32s& sum : sums) sum = hn::Set(kI32, 1 << (kShift - 1));
    for (int window = 0; window < windows; ++window) {
      const int16_t* from = lines + *start++;
      for (int p = 0; p < pairs; ++p, weights += 2 * kLanes, from += 2) {
        const I16s both = hn::Load(kI16, weights);
        for (int c = 0; c < kPlanes; ++c) {
          const I32s loaded = hn::BitCast(kI32, hn::LoadU(kI16, from + c * line_stride));
          sums[c] =
              hn::Add(sums[c],
                      multiply_pairs(hn::BitCast(kI16, hn::TableLookupLanes(loaded, index)), both));
        }
      }
    }
    for (int c = 0; c < kPlanes; ++c) {
      hn::StoreU(hn::DemoteTo(kQuarterU8, hn::ShiftRight<kShift>(sums[c])), kQuarterU8, row[c] + x);
    }
  }
}

template <int kPlanes>
HWY_NOINLINE void resize_line(const State& state, size_t line_stride, const PlaneRow& row) {
  switch (state.pairs) {
    case 2:
      return resize_horizontally<kPlanes, 2>(state, line_stride, row);
    case 3:
      return resize_horizontally<kPlanes, 3>(state, line_stride, row);
    default:
      return resize_horizontally<kPlanes, 0>(state, line_stride, row);
  }
}

}  // namespace

void resample(State& state, RowReader& reader, const Target& target) {
  if (state.lanes != kLanes) lay_out_filter(state);
  const Filter& filter = state.y;
  const int planes = target.planes;
  const int width = state.x.source_size();
  const int ring = filter.max_taps();
  // Taps with zero weights reach past the end of a line.
  const size_t line_stride = round_up(width + 2 * (state.pairs + kLanes), kBytes);
  int16_t* const lines = state.lines.reset(line_stride * planes);
  state.source_rows.reset(ring, width, planes);
  state.output_row.reset(1, target.box.width, planes);
  state.tap_rows.resize(ring + 1);
  const uint8_t** const rows = state.tap_rows.data();
  const PlaneRow output_row = state.output_row[0];
  const RowWriter writer(target);

  int rows_read = 0;
  int next_slot = 0;
  for (int i = 0; i < filter.outputs(); ++i) {
    const int y = filter.descends() ? filter.outputs() - 1 - i : i;
    const int taps = filter.taps(y);
    for (; rows_read < filter.first(y) + taps; ++rows_read) {
      reader.read_row(state.source_rows[next_slot]);
      next_slot = next_slot + 1 == ring ? 0 : next_slot + 1;
    }
    for (int t = 0; t < taps; ++t) {
      const int slot = next_slot - taps + t;
      rows[t] = state.source_rows.start(slot < 0 ? slot + ring : slot);
    }
    rows[taps] = rows[0];

    const int pairs = (taps + 1) / 2;
    for (int c = 0; c < planes; ++c) {
      const size_t offset = c * state.source_rows.stride();
      int16_t* line = lines + c * line_stride;
      if (pairs == 1) {
        resize_vertically<1>(rows, offset, filter.weights(y), pairs, width, line);
      } else if (pairs == 2) {
        resize_vertically<2>(rows, offset, filter.weights(y), pairs, width, line);
      } else {
        resize_vertically<0>(rows, offset, filter.weights(y), pairs, width, line);
      }
    }
    if (planes == 1) resize_line<1>(state, line_stride, output_row);
    if (planes == 2) resize_line<2>(state, line_stride, output_row);
    if (planes == 3) resize_line<3>(state, line_stride, output_row);
    if (planes == 4) resize_line<4>(state, line_stride, output_row);
    writer.write(y, output_row);
  }
}

}  // namespace headrace::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace {
HWY_EXPORT(resample);

void Resampler::run(RowReader& reader, const ImagePlan::Axis& x, const ImagePlan::Axis& y,
                    Interpolation interpolation, const Target& target) {
  if (state_.x.assign(x, interpolation)) state_.lanes = 0;
  state_.y.assign(y, interpolation);
  reader.start({state_.x.source_begin(), state_.y.source_begin(), state_.x.source_size(),
                state_.y.source_size()});
  HWY_DYNAMIC_DISPATCH(resample)(state_, reader, target);
}

}  // namespace headrace
#endif

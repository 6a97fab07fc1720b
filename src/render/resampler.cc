// The horizontal step treats a line as 32-bit pairs of pixels. A vector of outputs loads a window
// of pairs, moves to each lane the pair that it needs, and multiplies it by two weights. The next
// two taps are the same look-up one pair further on. Where the outputs of a vector lie further
// apart than a window is wide, each loads its own taps instead, eight at a time.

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

// Whether the taps of one output are a vector of two blocks, which takes half as many loads.
constexpr bool fills_vector(int pairs) { return kLanes == 8 && pairs == 8; }

// Says for each vector where its window starts, unless its outputs do not fit one.
bool place_windows(State& state) {
  const Filter& filter = state.x;
  state.starts.resize(divide_up(filter.outputs(), kLanes));
  for (int v = 0; v < std::ssize(state.starts); ++v) {
    const int last = std::min((v + 1) * kLanes, filter.outputs()) - 1;
    const auto [low, high] = std::minmax({filter.first(v * kLanes) / 2, filter.first(last) / 2});
    if (high - low >= kLanes) return false;
    state.starts[v] = 2 * low;
  }
  return true;
}

void lay_out_filter(State& state) {
  const Filter& filter = state.x;
  const size_t outputs = round_up(filter.outputs(), kLanes);
  state.lanes = kLanes;
  state.windowed = place_windows(state);
  state.pairs = state.windowed ? 1 : round_up(filter.max_taps(), 8) / 2;
  for (int i = 0; i < filter.outputs() && state.windowed; ++i) {
    state.pairs = std::max(state.pairs, (filter.first(i) % 2 + filter.taps(i) + 1) / 2);
  }
  int32_t* indices = state.indices.reset(outputs);
  int16_t* weights = state.weights.reset(outputs * state.pairs * 2);
  std::fill_n(indices, state.indices.size(), 0);
  std::fill_n(weights, state.weights.size(), 0);
  for (int i = 0; i < filter.outputs(); ++i) {
    const int lane = i % kLanes;
    int16_t* to = weights + static_cast<size_t>(i - lane) * state.pairs * 2;
    if (state.windowed) {
      indices[i] = (filter.first(i) - state.starts[i / kLanes]) / 2;
      const int lead = filter.first(i) % 2;
      for (int t = 0; t < lead + filter.taps(i); t += 2)
        std::memcpy(to + 2 * lane + t * kLanes, filter.weights(i) - lead + t, 2 * sizeof(int16_t));
    } else {
      // Each 128-bit block makes four outputs, which take one of four vectors each.
      indices[i] = filter.first(i);
      if (fills_vector(state.pairs)) {
        std::copy_n(filter.weights(i), filter.taps(i), to + lane * 2 * kLanes);
        continue;
      }
      to += lane % 4 * 2 * kLanes + lane / 4 * 8;
      for (int t = 0; t < filter.taps(i); ++t)
        to[t / 8 * 8 * kLanes + t % 8] = filter.weights(i)[t];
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

HWY_INLINE void store_sums(I32s sums, uint8_t* to) {
  constexpr int kShift = Filter::kBits + kLineBits;
  const I32s levels = hn::ShiftRight<kShift>(hn::Add(sums, hn::Set(kI32, 1 << (kShift - 1))));
  hn::StoreU(hn::DemoteTo(kQuarterU8, levels), kQuarterU8, to);
}

template <int kPlanes, int kPairs>
HWY_INLINE void resize_horizontally(const State& state, size_t line_stride, PlaneRow row) {
  const int pairs = kPairs > 0 ? kPairs : state.pairs;
  const int outputs = state.x.outputs();
  const int16_t* const lines = state.lines.data();
  const int32_t* const indices = state.indices.data();
  const int16_t* weights = state.weights.data();
  const int* start = state.starts.data();
  for (int x = 0; x < outputs; x += kLanes) {
    const auto index = hn::IndicesFromVec(kI32, hn::Load(kI32, indices + x));
    I32s sums[kPlanes];
    for (I32s& sum : sums) sum = hn::Zero(kI32);
    const int16_t* from = lines + *start++;
    for (int p = 0; p < pairs; ++p, weights += 2 * kLanes, from += 2) {
      const I16s both = hn::Load(kI16, weights);
      for (int c = 0; c < kPlanes; ++c) {
        const I32s loaded = hn::BitCast(kI32, hn::LoadU(kI16, from + c * line_stride));
        sums[c] = hn::Add(
            sums[c], multiply_pairs(hn::BitCast(kI16, hn::TableLookupLanes(loaded, index)), both));
      }
    }
    for (int c = 0; c < kPlanes; ++c) store_sums(sums[c], row[c] + x);
  }
}

// Eight values for each 128-bit block, from the places in every fourth of `firsts`.
template <class Tag>
HWY_INLINE hn::Vec<Tag> load_blocks(Tag tag, const int16_t* line, const int32_t* firsts) {
  constexpr size_t kBlocks = hn::MaxLanes(Tag()) / 8;
  if constexpr (kBlocks == 1) {
    return hn::LoadU(tag, line + *firsts);
  } else {
    const hn::Half<Tag> half;
    return hn::Combine(tag, load_blocks(half, line, firsts + 2 * kBlocks),
                       load_blocks(half, line, firsts));
  }
}

// Adds the two halves of each block, in lanes of `Tag`, of `a` and of `b` in turn.
template <class Tag>
HWY_INLINE I32s add_halves(Tag tag, I32s a, I32s b) {
  const auto first = hn::BitCast(tag, a);
  const auto second = hn::BitCast(tag, b);
  return hn::Add(hn::BitCast(kI32, hn::InterleaveLower(tag, first, second)),
                 hn::BitCast(kI32, hn::InterleaveUpper(tag, first, second)));
}

template <int kPlanes, int kPairs>
HWY_INLINE void shrink_horizontally(const State& state, size_t line_stride, PlaneRow row) {
  const int taps = 2 * (kPairs > 0 ? kPairs : state.pairs);
  const int outputs = state.x.outputs();
  const int16_t* const lines = state.lines.data();
  const int32_t* const firsts = state.indices.data();
  const int16_t* weights = state.weights.data();
  for (int x = 0; x < outputs; x += kLanes, weights += taps * kLanes) {
    I32s halves[2][kPlanes];
    HWY_UNROLL(2)
    for (int half = 0; half < 2; ++half) {
      I32s sums[2][kPlanes];
      HWY_UNROLL(2)
      for (int i = 0; i < 2; ++i) {
        for (I32s& sum : sums[i]) sum = hn::Zero(kI32);
        const int vector = 2 * half + i;
        if constexpr (fills_vector(kPairs)) {
          for (int c = 0; c < kPlanes; ++c) {
            const auto products = [&](int lane) HWY_ATTR {
              return multiply_pairs(hn::LoadU(kI16, lines + c * line_stride + firsts[x + lane]),
                                    hn::Load(kI16, weights + lane * taps));
            };
            const I32s low = products(vector);
            const I32s high = products(vector + 4);
            sums[i][c] = hn::Add(hn::ConcatUpperLower(kI32, high, low),
                                 hn::ConcatLowerUpper(kI32, high, low));
          }
          continue;
        }
        for (int t = 0; t < taps; t += 8) {
          const I16s eight = hn::Load(kI16, weights + (t + 2 * vector) * kLanes);
          for (int c = 0; c < kPlanes; ++c) {
            const I16s values = load_blocks(kI16, lines + c * line_stride + t, firsts + x + vector);
            sums[i][c] = hn::Add(sums[i][c], multiply_pairs(values, eight));
          }
        }
      }
      for (int c = 0; c < kPlanes; ++c) halves[half][c] = add_halves(kI32, sums[0][c], sums[1][c]);
    }
    for (int c = 0; c < kPlanes; ++c)
      store_sums(add_halves(hn::ScalableTag<int64_t>(), halves[0][c], halves[1][c]), row[c] + x);
  }
}

template <int kPlanes>
HWY_NOINLINE void resize_line(const State& state, size_t line_stride, const PlaneRow& row) {
  if (!state.windowed) {
    if (state.pairs == 4) return shrink_horizontally<kPlanes, 4>(state, line_stride, row);
    if (state.pairs == 8) return shrink_horizontally<kPlanes, 8>(state, line_stride, row);
    return shrink_horizontally<kPlanes, 0>(state, line_stride, row);
  }
  switch (state.pairs) {
    case 2:
      return resize_horizontally<kPlanes, 2>(state, line_stride, row);
    case 3:
      return resize_horizontally<kPlanes, 3>(state, line_stride, row);
    default:
      return resize_horizontally<kPlanes, 0>(state, line_stride, row);
  }
}

void round_line(const State& state, size_t line_stride, const PlaneRow& row) {
  const I16s half = hn::Set(kI16, 1 << (kLineBits - 1));
  for (int c = 0; c < kMaxChannels && row[c] != nullptr; ++c) {
    const int16_t* line = state.lines.data() + c * line_stride;
    uint8_t* out = row[c];
    for (int x = 0, width = state.x.outputs(); x < width; x += kBytes / 2) {
      const I16s levels = hn::ShiftRight<kLineBits>(hn::Add(hn::Load(kI16, line + x), half));
      hn::StoreU(hn::DemoteTo(kHalfU8, levels), kHalfU8, out + x);
    }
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
  constexpr std::array kResizers = {resize_line<1>, resize_line<2>, resize_line<3>, resize_line<4>};
  const auto finish_line = state.x.keeps_pixels() ? round_line : kResizers[planes - 1];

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
      if (taps == 1) {
        const uint8_t* from = rows[0] + offset;
        for (int x = 0; x < width; x += kBytes / 2)
          hn::Store(hn::ShiftLeft<kLineBits>(load_widened(from + x)), kI16, line + x);
      } else if (pairs == 1) {
        resize_vertically<1>(rows, offset, filter.weights(y), pairs, width, line);
      } else if (pairs == 2) {
        resize_vertically<2>(rows, offset, filter.weights(y), pairs, width, line);
      } else {
        resize_vertically<0>(rows, offset, filter.weights(y), pairs, width, line);
      }
    }
    finish_line(state, line_stride, output_row);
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

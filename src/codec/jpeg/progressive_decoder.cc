#include "codec/jpeg/progressive_decoder.h"

#include <algorithm>

#include "codec/jpeg/progression.h"
#include "codec/jpeg/stage_reader.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "codec/jpeg/progressive_decoder.cc"
#include <hwy/foreach_target.h>

#include "codec/jpeg/idct-inl.h"

HWY_BEFORE_NAMESPACE();
namespace headrace::HWY_NAMESPACE {
namespace {

using Planes = jpeg::ProgressiveDecoder::Planes;

// Null for a block that is not kept.
HWY_INLINE int16_t* kept_block(const Planes::value_type& plane, int column, int row) {
  const auto x = static_cast<unsigned>(column - plane.kept.x);
  const auto y = static_cast<unsigned>(row - plane.kept.y);
  if (x >= static_cast<unsigned>(plane.kept.width) || y >= static_cast<unsigned>(plane.kept.height))
    return nullptr;
  return plane.coefficients.data() + jpeg::first_slot(size_t{y} * plane.kept.width + x);
}

// Calls `read(reader, column, row)` for each unit, with a new reader after each restart.
template <class Read>
HWY_INLINE bool read_units(const jpeg::Stage& stage, const jpeg::Scan& scan, const Read& read) {
  int interval = 0;
  int left = stage.interval;
  jpeg::StageReader reader(stage, scan, interval);
  for (int row = 0; row < stage.units.height; ++row) {
    for (int column = 0; column < stage.units.width; ++column, --left) {
      if (HWY_UNLIKELY(left == 0)) {
        if (!reader.at_end()) return false;
        reader = {stage, scan, ++interval};
        left = stage.interval;
      }
      if (HWY_UNLIKELY(!read(reader, column, row) || reader.past_end())) return false;
    }
  }
  return reader.at_end();
}

HWY_NOINLINE bool read_dc(const jpeg::Layout& layout, const jpeg::Stage& stage,
                          const jpeg::Scan& scan, const jpeg::StageTable* tables, Planes& planes) {
  return read_units(stage, scan, [&](jpeg::StageReader& reader, int column, int row) HWY_ATTR {
    for (int i = 0; i < stage.components; ++i) {
      const int component = stage.component[i];
      const int columns = stage.components == 1 ? 1 : layout.block_columns(component);
      const int rows = stage.components == 1 ? 1 : layout.block_rows(component);
      for (int y = row * rows; y < (row + 1) * rows; ++y) {
        for (int x = column * columns; x < (column + 1) * columns; ++x) {
          int16_t unkept = 0;
          int16_t* block = kept_block(planes[component], x, y);
          if (!reader.read_dc(tables[i], i, block != nullptr ? *block : unkept)) return false;
        }
      }
    }
    return true;
  });
}

template <bool kRefines>
HWY_NOINLINE bool read_ac(const jpeg::Stage& stage, const jpeg::Scan& scan,
                          const jpeg::StageTable& table, Planes::value_type& plane) {
  std::array<int16_t, jpeg::kGroupSize> unkept{};
  uint64_t* const masks = plane.nonzero.data();
  return read_units(stage, scan, [&](jpeg::StageReader& reader, int column, int row) HWY_ATTR {
    uint64_t& nonzero = masks[static_cast<size_t>(row) * plane.columns + column];
    int16_t* block = kept_block(plane, column, row);
    int16_t* to = block != nullptr ? block : unkept.data();
    return kRefines ? reader.refine_ac(table, to, nonzero, block != nullptr)
                    : reader.read_ac(table, to, nonzero);
  });
}

}  // namespace

bool read_stage(const jpeg::Layout& layout, const jpeg::Stage& stage, const jpeg::Scan& scan,
                Planes& planes) {
  std::array<jpeg::StageTable, jpeg::kMaxComponents> tables;
  for (int i = 0; i < stage.components; ++i) {
    if (stage.huffman[i] != nullptr && !tables[i].assign(stage, *stage.huffman[i])) return false;
  }
  if (stage.first == 0) return read_dc(layout, stage, scan, tables.data(), planes);
  auto& plane = planes[stage.component[0]];
  return stage.refines ? read_ac<true>(stage, scan, tables[0], plane)
                       : read_ac<false>(stage, scan, tables[0], plane);
}

bool transform_band(const jpeg::Frame& frame, Planes& planes, const jpeg::Band& band) {
  I16s overflow = hn::Zero(kI16);
  for (int c = 0; c < frame.layout.components; ++c) {
    alignas(16) const jpeg::Quantization quantization = jpeg::placed(frame.quantization[c]);
    const int rows = frame.layout.block_rows(c);
    const int columns = frame.layout.block_columns(c);
    const int left = planes[c].kept.x;
    const size_t stride = band.strides[c];
    for (int y = band.first_row * rows; y < band.end_row * rows; ++y) {
      uint8_t* pixels = band.planes[c] + y % (band.ring_rows * rows) * stride * 8;
      for (int x = band.first_column * columns & -kBlocksPerVector; x < band.end_column * columns;
           x += kBlocksPerVector) {
        inverse_dct(kept_block(planes[c], x, y), quantization.data(), pixels + (x - left) * 8,
                    stride, overflow);
      }
    }
  }
  return hn::AllFalse(kI16, hn::Lt(overflow, hn::Zero(kI16)));
}

}  // namespace headrace::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace headrace {
HWY_EXPORT(read_stage);
HWY_EXPORT(transform_band);

bool jpeg::ProgressiveDecoder::load(const Frame& frame, ByteView file, const Box& mcus) {
  frame_ = &frame;
  const Layout& layout = frame.layout;
  // Every block takes a bit at least, so memory is cleared only for what the file can hold.
  if (static_cast<size_t>(frame.mcus()) * layout.mcu_blocks() > 8 * file.size()) return false;
  const int left = mcus.x & -layout.segment_mcus();
  for (int c = 0; c < layout.components; ++c) {
    Plane& plane = planes_[c];
    const int columns = layout.block_columns(c);
    const int rows = layout.block_rows(c);
    plane.kept = {left * columns, mcus.y * rows,
                  round_up((mcus.right() - left) * columns, kGroupBlocks), mcus.height * rows};
    const size_t values = plane.kept.size().pixels() * kBlockSize;
    std::fill_n(plane.coefficients.reset(values), values, 0);
    plane.columns = frame.mcu_columns() * columns;
    const size_t blocks = static_cast<size_t>(frame.mcus()) * columns * rows;
    std::fill_n(plane.nonzero.reset(blocks), blocks, 0);
  }
  Progression progression(frame, file);
  while (const Stage* stage = progression.next(scan_)) {
    if (!HWY_DYNAMIC_DISPATCH(read_stage)(layout, *stage, scan_, planes_)) return false;
  }
  return progression.complete();
}

bool jpeg::ProgressiveDecoder::decode(const Band& band) {
  return HWY_DYNAMIC_DISPATCH(transform_band)(*frame_, planes_, band);
}

}  // namespace headrace
#endif

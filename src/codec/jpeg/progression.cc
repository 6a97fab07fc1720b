#include "codec/jpeg/progression.h"

#include <algorithm>
#include <numeric>

#include "base/big_endian.h"

namespace headrace::jpeg {
namespace {

constexpr int kMaxStages = 64;
constexpr int kMaxShift = 13;

size_t pair_at(ByteView bytes, size_t at) { return load_big_endian<uint16_t>(&bytes[at]); }

}  // namespace

Progression::Progression(const Frame& frame, ByteView file)
    : frame_(frame), rest_(file.subspan(2)) {
  for (int c = 0; c < frame.layout.components; ++c) lowest_bit_[c].fill(-1);
}

bool Progression::read_tables(ByteView segment) {
  while (segment.size() > kMaxCodeLength) {
    const size_t kind = segment[0] >> 4;
    const size_t number = segment[0] & 15;
    if (kind >= tables_.size() || number >= tables_[0].size()) return false;
    HuffmanSpec& spec = tables_[kind][number].emplace();
    std::ranges::copy(segment.subspan(1, kMaxCodeLength), spec.counts.begin());
    segment = segment.subspan(1 + kMaxCodeLength);
    const size_t count = std::accumulate(spec.counts.begin(), spec.counts.end(), size_t{0});
    if (count > std::min(segment.size(), spec.symbols.size())) return false;
    std::ranges::copy(segment.first(count), spec.symbols.begin());
    segment = segment.subspan(count);
    if (!spec.valid(kind == 1)) return false;
  }
  return segment.empty();
}

bool Progression::note_bits(int component, int high) {
  auto& lowest = lowest_bit_[component];
  if (stage_.first > 0 && lowest[0] < 0) return false;
  for (int k = stage_.first; k <= stage_.last; ++k) {
    if (lowest[k] != (stage_.refines ? high : -1)) return false;
    lowest[k] = static_cast<int8_t>(stage_.shift);
  }
  return true;
}

bool Progression::read_stage(ByteView segment) {
  const Layout& layout = frame_.layout;
  const int count = segment.empty() ? 0 : segment[0];
  if (count == 0 || count > layout.components || std::ssize(segment) != 4 + 2 * count) return false;
  const ByteView tail = segment.last(3);
  const int high = tail[2] >> 4;
  stage_ = {count, {}, {}, tail[0], tail[1], high > 0, tail[2] & 15, {}, 0};
  const bool ac = stage_.first > 0;
  if (ac ? count > 1 || stage_.last < stage_.first || stage_.last >= kBlockSize : stage_.last > 0)
    return false;
  if (stage_.shift > kMaxShift || (stage_.refines && stage_.shift != high - 1)) return false;

  size_t component = 0;
  for (int i = 0; i < count; ++i, ++component) {
    while (3 * component < components_.size() && components_[3 * component] != segment[1 + 2 * i])
      ++component;
    if (3 * component >= components_.size()) return false;
    stage_.component[i] = static_cast<int>(component);
    if (!note_bits(stage_.component[i], high)) return false;
    if (!ac && stage_.refines) continue;
    const size_t number = ac ? segment[2 + 2 * i] & 15 : segment[2 + 2 * i] >> 4;
    if (number >= tables_[0].size()) return false;
    const std::optional<HuffmanSpec>& table = tables_[ac ? 1 : 0][number];
    if (!table) return false;
    stage_.huffman[i] = &*table;
  }
  stage_.units = count == 1 && stage_.component[0] == 0
                     ? Size{divide_up(frame_.size.width, 8), divide_up(frame_.size.height, 8)}
                     : Size{frame_.mcu_columns(), frame_.mcu_rows()};
  stage_.interval =
      restart_interval_ > 0 ? restart_interval_ : static_cast<int>(stage_.units.pixels());
  return true;
}

const Stage* Progression::next(Scan& scan) {
  while (rest_.size() >= 2 && rest_[0] == 0xFF) {
    const int marker = rest_[1];
    ended_ = marker == kEndOfImage;
    if (ended_ || rest_.size() < 4) return nullptr;
    const size_t size = pair_at(rest_, 2);
    if (size < 2 || size > rest_.size() - 2) return nullptr;
    const ByteView segment = rest_.subspan(4, size - 2);
    rest_ = rest_.subspan(2 + size);
    if (marker == kStartOfScan) {
      if (++scans_ > kMaxStages || !read_stage(segment)) return nullptr;
      const int intervals = divide_up(static_cast<int>(stage_.units.pixels()), stage_.interval);
      return scan.load(rest_, intervals) ? &stage_ : nullptr;
    }
    if (marker == kHuffmanTables) {
      if (!read_tables(segment)) return nullptr;
    } else if (marker == kRestartInterval && segment.size() == 2) {
      restart_interval_ = static_cast<int>(pair_at(segment, 0));
    } else if (marker == kProgressiveFrame && scans_ == 0) {
      components_ = segment.last(3 * frame_.layout.components);
    } else if (scans_ > 0 ||
               (marker != kQuantizationTables && marker != kComment && marker >> 4 != 0xE)) {
      return nullptr;
    }
  }
  return nullptr;
}

bool Progression::complete() const { return ended_ && lowest_bit_ == decltype(lowest_bit_){}; }

}  // namespace headrace::jpeg

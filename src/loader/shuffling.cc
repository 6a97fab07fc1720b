#include "loader/shuffling.h"

#include <algorithm>

namespace headrace {
namespace {

constexpr uint64_t kBlockBytes = 400'000;
// A small data set gets smaller blocks, so that each of several ranks still has many.
constexpr uint64_t kWantedBlocks = 4096;
constexpr uint64_t kMinBlockBytes = 64'000;
// Rows up to this size are read by the page, of which a smaller block would waste too much.
constexpr uint64_t kPagedRowBytes = 1024;
constexpr uint64_t kMaxBlockRows = 4096;
// A batch of 256 then comes from 226 blocks, and has 90% of an exact shuffle's classes at worst.
constexpr int64_t kWindowBlocks = 1024;

}  // namespace

std::optional<Blocks> blocks_for(const Source::Traits& traits, int64_t rows,
                                 const OrderOptions& options) {
  const bool wanted = options.shuffle_kind == ShuffleKind::kAuto
                          ? traits.remote && traits.packed
                          : options.shuffle_kind == ShuffleKind::kBlocks;
  if (!options.shuffle || !wanted || options.with_replacement() || rows == 0) return std::nullopt;
  Blocks blocks;
  if (const uint64_t row_bytes = std::max<uint64_t>(traits.row_bytes, 1); traits.packed) {
    uint64_t count = (kBlockBytes + row_bytes / 2) / row_bytes;
    if (row_bytes > kPagedRowBytes) {
      count = std::clamp(rows / kWantedBlocks, kMinBlockBytes / row_bytes, count);
    }
    blocks.rows = static_cast<int64_t>(std::clamp<uint64_t>(count, 1, kMaxBlockRows));
    // Small blocks are as many as fill the bytes of a usual window, so that they merge into reads.
    blocks.window = static_cast<int64_t>(kWindowBlocks * kBlockBytes / row_bytes);
  }
  blocks.window = options.shuffle_window.value_or(std::clamp<int64_t>(
      blocks.window, kWindowBlocks * blocks.rows, kWindowBlocks * kMaxBlockRows));
  return blocks;
}

}  // namespace headrace

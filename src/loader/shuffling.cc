#include "loader/shuffling.h"

#include <algorithm>

#include "dataset/regrouping.h"

namespace headrace {
namespace {

constexpr uint64_t kBlockBytes = 400'000;
// A small data set gets smaller blocks, so that each of several ranks still has many.
constexpr uint64_t kWantedBlocks = 4096;
constexpr uint64_t kMinBlockBytes = 64'000;
// Rows up to this size are read by the page, of which a smaller block would waste too much.
constexpr uint64_t kPagedRowBytes = 1024;
constexpr uint64_t kPageRows = 1024;
constexpr uint64_t kMaxBlockRows = 4096;
// A batch of 256 then comes from 226 blocks, and has 90% of an exact shuffle's classes at worst.
constexpr int64_t kWindowBlocks = 1024;
// The first batch of a table waits for its whole window.
constexpr int64_t kTableWindowBlocks = 256;

// Groups that are sorted by class need many in a window. Others take a share of the data so small
// that a tenth of its size is memory enough.
Blocks group_blocks(const Source::Traits& traits, int64_t rows, int64_t group) {
  constexpr uint64_t kMinWindowBytes = 32'000'000;
  constexpr int64_t kShare = 32;
  constexpr int64_t kMinGroups = 4;
  const uint64_t row_bytes = std::max<uint64_t>(traits.row_bytes, 1) + 16;
  const auto usual = static_cast<int64_t>(kWindowBlocks * kBlockBytes / row_bytes) + 1;
  const auto least = static_cast<int64_t>(kMinWindowBytes / row_bytes) + 1;
  return {group, traits.mixed ? std::clamp(rows / kShare, least, usual)
                              : std::max(usual, kMinGroups * group)};
}

}  // namespace

std::optional<Blocks> blocks_for(const Dataset& dataset, const OrderOptions& options) {
  const Source::Traits traits = dataset.traits();
  const int64_t rows = dataset.size();
  const bool table = is_large_table(dataset);
  const bool wanted = options.shuffle_kind == ShuffleKind::kAuto
                          ? traits.grouping != 0 || (traits.remote && traits.packed) || table
                          : options.shuffle_kind == ShuffleKind::kBlocks;
  if (!options.shuffle || !wanted || options.with_replacement() || rows == 0) return std::nullopt;
  Blocks blocks;
  if (traits.grouping != 0) {
    const int64_t groups = std::ssize(dataset.heaviest().source->group_starts()) - 1;
    blocks = group_blocks(traits, rows, std::max<int64_t>(rows / groups, 1));
    blocks.window = options.shuffle_window.value_or(blocks.window);
    return blocks;
  }
  if (table) {  // A block that is shorter than a page would waste most of it.
    blocks.rows =
        static_cast<int64_t>(std::clamp(kBlockBytes / traits.row_bytes, kPageRows, kMaxBlockRows));
    blocks.window = options.shuffle_window.value_or(
        std::min(group_blocks(traits, rows, blocks.rows).window, kTableWindowBlocks * blocks.rows));
    return blocks;
  }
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

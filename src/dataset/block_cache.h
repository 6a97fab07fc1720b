#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace headrace {

inline constexpr size_t kBlockCacheBytes = size_t{256} << 20;
// A table of up to this size fits it, with room to spare.
inline constexpr size_t kKeptTableBytes = kBlockCacheBytes / 8 * 7;

// The pages and groups of rows that the process has decoded lately, up to 256 MiB of them, and
// those that are still held. Safe to call from many threads, and after a fork.
std::shared_ptr<const void> find_block(uint64_t key);
void keep_block(uint64_t key, std::shared_ptr<const void> block, size_t bytes);

// The first of `count` keys that no other block has.
uint64_t reserve_block_keys(uint64_t count);
void drop_blocks(uint64_t first_key, uint64_t count);

}  // namespace headrace

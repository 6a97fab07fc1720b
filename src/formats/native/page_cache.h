#pragma once

#include <memory>

#include "formats/native/wire.h"

namespace headrace::native {

// The pages that the process has read lately, up to 256 MiB of them, and those that are still held.
// Safe to call from many threads, and after a fork.
std::shared_ptr<const Bytes> find_page(uint64_t key);
void keep_page(uint64_t key, std::shared_ptr<const Bytes> page);

// The first of `count` keys that no other page has.
uint64_t reserve_page_keys(uint64_t count);

}  // namespace headrace::native

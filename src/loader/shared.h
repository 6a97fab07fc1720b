#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "base/buffer_pool.h"
#include "headrace/loader.h"
#include "loader/memory_cache.h"
#include "loader/recipe.h"
#include "order/progress.h"
#include "order/sampler.h"

namespace headrace {

class Worker;

// What a loader's passes have in common.
struct Loader::Shared {
  Shared(Dataset given_dataset, LoaderOptions given_options);
  Shared(const Shared&) = delete;
  Shared& operator=(const Shared&) = delete;
  ~Shared();

  // Workers keep their tables and buffers from one pass to the next.
  std::unique_ptr<Worker> borrow_worker();
  void return_worker(std::unique_ptr<Worker> worker);

  const Dataset whole_dataset;
  const Dataset dataset;  // The columns that are read.
  const LoaderOptions options;
  const std::vector<int64_t> group_starts;  // Of the columns that are read.
  const Sampler sampler;
  const Recipe recipe;
  const int threads;
  uint64_t ahead_bytes;  // For batches that are made ahead.
  std::unique_ptr<MemoryCache> memory_cache;
  const std::unique_ptr<Cache> seek_cache;
  BufferPool pool;

  // Only the caller's thread touches these.
  uint64_t seed;
  std::optional<Blocks> blocks;
  Progress progress;
  std::optional<uint64_t> fingerprint;  // Of the data set, once a state has needed it.

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<Worker>> workers_;
};

}  // namespace headrace

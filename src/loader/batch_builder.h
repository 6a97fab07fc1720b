#pragma once

#include <mutex>
#include <span>
#include <unordered_map>
#include <vector>

#include "base/buffer_pool.h"
#include "loader/job.h"
#include "loader/targets.h"

namespace headrace {

// Gives samples their places in a batch, so that each is written once, and then forms the columns.
// The result depends on the samples alone, not on the order in which threads came by.
class BatchBuilder {
 public:
  // Room for one column, shaped by the first sample to ask.
  struct Stack {
    std::string name;
    DType dtype;
    Shape shape;  // Of one sample.
    size_t bytes;
    std::shared_ptr<uint8_t> memory;

    [[nodiscard]] uint8_t* place(size_t index) const { return memory.get() + index * bytes; }
  };

  BatchBuilder(const Dataset& dataset, const LoaderOptions& options, const Targets& targets,
               BufferPool& pool)
      : dataset_(dataset), options_(options), targets_(targets), pool_(pool) {}

  void reset(size_t size);
  [[nodiscard]] size_t size() const { return size_; }

  // Whether the column is a list even if its arrays happen to have one shape.
  [[nodiscard]] bool always_list(std::string_view name, Value::Kind kind, size_t rank) const;
  // The column's stack, whose shape may be another. Safe to call from many threads.
  const Stack& stack(const std::string& name, DType dtype, const Shape& shape);

  // Takes the values of the jobs that are done, of which there is one or more. Throws Error.
  std::vector<ValueColumn> finish(std::span<Job> jobs);

 private:
  ValueColumn gather(const std::string& name, size_t hint);
  [[nodiscard]] Value stacked(const std::string& name) const;
  [[noreturn]] void fail_unequal(const std::string& name, size_t other) const;

  const Dataset& dataset_;
  const LoaderOptions& options_;
  const Targets& targets_;
  BufferPool& pool_;
  size_t size_ = 0;
  std::mutex mutex_;
  std::unordered_map<std::string, Stack> stacks_;
  std::vector<Job*> done_;
  std::vector<Value*> values_;  // Of one column, for each of `done_`.
};

}  // namespace headrace

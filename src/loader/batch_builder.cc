#include "loader/batch_builder.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/fail.h"

namespace headrace {

void BatchBuilder::reset(size_t size) {
  size_ = size;
  stacks_.clear();
}

bool BatchBuilder::always_list(std::string_view name, Value::Kind kind, size_t rank) const {
  if (kind == Value::Kind::kImage) return !options_.stack_images;
  const Targets::Member* target = options_.host_sees_samples ? nullptr : targets_.find(name);
  if (target != nullptr) return target->field.kind != Field::Kind::kMask || rank == 3;
  // Host code may well have padded what the schema calls ragged.
  const Column* column = options_.phases.size() > 1 ? nullptr : dataset_.find(name);
  return column != nullptr && column->field.shape.ragged();
}

const BatchBuilder::Stack& BatchBuilder::stack(const std::string& name, DType dtype,
                                               const Shape& shape) {
  const std::scoped_lock lock(mutex_);
  const auto found = stacks_.find(name);
  if (found != stacks_.end()) return found->second;
  const size_t bytes = shape.elements() * size_of(dtype);
  return stacks_.emplace(name, Stack{name, dtype, shape, bytes, pool_.acquire(bytes * size_)})
      .first->second;
}

std::vector<ValueColumn> BatchBuilder::finish(std::span<Job> jobs) {
  done_.clear();
  for (Job& job : jobs) {
    if (job.status == Job::Status::kDone) done_.push_back(&job);
  }
  const Sample& first = done_.front()->sample;
  for (const Job* job : done_) {
    if (job->sample.size() != first.size()) {
      fail_argument("row {} has {} columns, but row {} has {}", job->row, job->sample.size(),
                    done_.front()->row, first.size());
    }
  }
  std::vector<ValueColumn> columns;
  columns.reserve(first.size() + 1);
  for (size_t i = 0; i < first.size(); ++i) columns.push_back(gather(first[i].name, i));
  stacks_.clear();

  if (options_.with_index) {
    if (std::ranges::find(columns, "index", &ValueColumn::name) != columns.end()) {
      fail_argument("with_index would replace the column 'index'; rename that one");
    }
    const Value rows = Value::allocate(Value::Kind::kArray, DType::kInt64, {std::ssize(done_)});
    std::ranges::transform(done_, rows.writable<int64_t>(), &Job::row);
    columns.push_back({"index", rows, {}});
  }
  return columns;
}

ValueColumn BatchBuilder::gather(const std::string& name, size_t hint) {
  const bool hosted = options_.phases.size() > 1;  // Only host code moves columns.
  values_.clear();
  for (Job* job : done_) {
    auto found = job->sample.begin() + static_cast<ptrdiff_t>(hint);
    if (hosted && found->name != name)
      found = std::ranges::find(job->sample, name, &NamedValue::name);
    if (found == job->sample.end()) {
      fail_argument("row {} has no column '{}', which row {} has", job->row, name,
                    done_.front()->row);
    }
    values_.push_back(&found->value);
  }

  ValueColumn column{name, {}, {}};
  const Value& first = *values_.front();
  if (first.is_array() && !always_list(name, first.kind, first.shape.size())) {
    const auto odd = std::ranges::find_if(values_, [&](const Value* value) {
      return !value->is_array() || value->dtype != first.dtype || value->shape != first.shape;
    });
    if (odd == values_.end()) {
      column.stacked = stacked(name);
      for (Value* value : values_) value->owner.reset();
      return column;
    }
    if (first.kind == Value::Kind::kImage && (*odd)->kind == Value::Kind::kImage) {
      fail_unequal(name, odd - values_.begin());
    }
  }
  column.list.reserve(values_.size());
  for (Value* value : values_)
    column.list.push_back(value->owner ? std::move(*value) : value->copy());
  return column;
}

Value BatchBuilder::stacked(const std::string& name) const {
  const Value& first = *values_.front();
  const size_t bytes = first.bytes.size();
  const auto stack = stacks_.find(name);
  const bool fits = stack != stacks_.end() && stack->second.dtype == first.dtype &&
                    stack->second.shape == first.shape;
  std::shared_ptr<uint8_t> memory =
      fits ? stack->second.memory : pool_.acquire(bytes * values_.size());
  // Values move only to close the gaps that skipped samples leave, so always toward the front.
  for (size_t i = 0; i < values_.size(); ++i) {
    uint8_t* place = memory.get() + i * bytes;
    if (values_[i]->bytes.data() != place) std::ranges::copy(values_[i]->bytes, place);
  }
  const ByteView all(memory.get(), bytes * values_.size());
  return {first.kind, first.dtype, first.shape.stacked(std::ssize(values_)), all,
          std::move(memory)};
}

void BatchBuilder::fail_unequal(const std::string& name, size_t other) const {
  const auto describe = [&](size_t i) {
    return fmt::format("{} (row {}) is {} of shape ({})", dataset_.location(done_[i]->row),
                       done_[i]->row, name_of(values_[i]->dtype),
                       fmt::join(values_[i]->shape, ", "));
  };
  fail_argument(
      "the images in '{}' cannot be stacked: {}, but {}; add a transform that fixes the size, such "
      "as RandomResizedCrop(224) or Resize((224, 224)), or pass stack_images=False",
      without_view(name), describe(0), describe(other));
}

}  // namespace headrace

#include "headrace/groups.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "base/fail.h"
#include "base/hash.h"
#include "base/known_size.h"
#include "base/tasks.h"
#include "base/waiting.h"
#include "dataset/block_cache.h"
#include "headrace/random.h"

namespace headrace {
namespace {

bool is_dense(const Source& source, size_t row_bytes) {
  return source.dense_data() != nullptr && source.value(0, {}).bytes.size() == row_bytes;
}

class GroupColumn final : public Source {
 public:
  GroupColumn(std::shared_ptr<const GroupTable> table, size_t column)
      : table_(std::move(table)), column_(column), layout_(table_->layout()) {}

  [[nodiscard]] int64_t size() const override { return layout_.starts.back(); }
  [[nodiscard]] uint64_t fingerprint() const override {
    return make_key({layout_.fingerprint, column_});
  }
  [[nodiscard]] Traits traits() const override {
    return {
        .remote = layout_.remote,
        .stored = true,
        .packed = true,
        .row_bytes = std::reduce(layout_.row_bytes.begin(), layout_.row_bytes.end(), uint64_t{1}),
        .grouping = reinterpret_cast<uintptr_t>(table_.get()),
        .mixed = layout_.mixed};
  }
  [[nodiscard]] std::vector<int64_t> group_starts() const override { return layout_.starts; }
  [[nodiscard]] Grouped grouped() const override { return {table_.get(), column_}; }

  [[nodiscard]] bool copy_all(std::span<uint8_t> out) const override {
    if (out.empty()) return true;
    const size_t row_bytes = out.size() / size();
    std::atomic<bool> dense = true;
    const std::vector<int64_t>& starts = layout_.starts;
    run_tasks(std::ssize(starts) - 1, layout_.remote ? kWaitingThreads : 0, 0, {},
              [&](int64_t group, TaskState& state) {
                const SourcePtr source = table_->cached(group, {&column_, 1})[0];
                if (!is_dense(*source, row_bytes)) {
                  dense = false;
                  state.stopped = true;
                  return;
                }
                std::copy_n(source->dense_data(), source->size() * row_bytes,
                            &out[starts[group] * row_bytes]);
              });
    return dense;
  }

  [[nodiscard]] bool copy_rows(std::span<const int64_t> rows,
                               std::span<uint8_t> out) const override {
    // Rows of several groups are better read ahead, with all their columns.
    const auto [least, most] = std::ranges::minmax(rows);
    const int64_t group = table_->group_of(least);
    if (most >= layout_.starts[group + 1]) return false;
    const SourcePtr source = table_->cached(group, {&column_, 1})[0];
    const size_t row_bytes = out.size() / rows.size();
    if (!is_dense(*source, row_bytes)) return false;
    with_size(row_bytes,
              [&, from = source->dense_data(), first = layout_.starts[group]](auto bytes) {
                for (size_t i = 0; i < rows.size(); ++i)
                  std::memcpy(out.data() + i * bytes, from + (rows[i] - first) * bytes, bytes);
              });
    return true;
  }

  [[nodiscard]] Value value(int64_t row, ByteView /*fetched*/) const override {
    const int64_t group = table_->group_of(row);
    return table_->cached(group, {&column_, 1})[0]->value(row - layout_.starts[group], {}).copy();
  }
  [[nodiscard]] std::string location(int64_t row) const override {
    return table_->location(table_->group_of(row));
  }

 private:
  std::shared_ptr<const GroupTable> table_;
  size_t column_;
  const GroupTable::Layout& layout_;
};

class RaggedSource final : public Source {
 public:
  explicit RaggedSource(RaggedArray array) : array_(std::move(array)) {
    const Shape& shape = array_.shape;
    const size_t first_fixed = array_.offsets.empty() || shape.size() == 0 ? 0 : 1;
    inner_ = Shape(std::span(shape.begin() + first_fixed, shape.end()));
    step_ = inner_.elements() * size_of(array_.dtype);
    const std::span<const int64_t> offsets = array_.offsets;
    const uint64_t end = offsets.empty() ? array_.rows : offsets.back();
    if (inner_.ragged() || (step_ > 0 && end > array_.data.size() / step_) ||
        (!array_.missing.empty() && std::ssize(array_.missing) != array_.rows) ||
        (!offsets.empty() && (std::ssize(offsets) != array_.rows + 1 || offsets[0] < 0 ||
                              !std::ranges::is_sorted(offsets)))) {
      fail_data("the rows of an array lie outside its data");
    }
  }

  [[nodiscard]] int64_t size() const override { return array_.rows; }
  [[nodiscard]] uint64_t fingerprint() const override {
    constexpr size_t kMaxBytes = size_t{1} << 20;
    return hash64(array_.data.first(std::min(array_.data.size(), kMaxBytes)), array_.rows);
  }
  [[nodiscard]] Traits traits() const override {
    const uint64_t bytes = array_.data.size() + array_.offsets.size_bytes();
    return {.packed = true, .row_bytes = bytes / std::max<int64_t>(array_.rows, 1)};
  }

  [[nodiscard]] Value value(int64_t row, ByteView /*fetched*/) const override {
    if (!array_.missing.empty() && array_.missing[row] != 0) return {};
    if (array_.offsets.empty()) {
      return {array_.kind, array_.dtype, inner_, array_.data.subspan(row * step_, step_)};
    }
    const int64_t count = array_.offsets[row + 1] - array_.offsets[row];
    return {array_.kind, array_.dtype, array_.shape.size() > 0 ? inner_.stacked(count) : Shape(),
            array_.data.subspan(array_.offsets[row] * step_, count * step_)};
  }

 private:
  RaggedArray array_;
  Shape inner_;
  size_t step_;
};

}  // namespace

GroupTable::GroupTable(Layout layout)
    : layout_(std::move(layout)),
      first_key_(reserve_block_keys(layout_.starts.size() * layout_.row_bytes.size())) {
  const std::vector<int64_t>& starts = layout_.starts;
  if (starts.empty() || starts[0] != 0 ||
      std::ranges::adjacent_find(starts, std::greater_equal<>()) != starts.end()) {
    fail_data("the groups of a table are out of order");
  }
}

GroupTable::~GroupTable() {
  drop_blocks(first_key_, layout_.starts.size() * layout_.row_bytes.size());
}

int64_t GroupTable::group_of(int64_t row) const {
  return std::ranges::upper_bound(layout_.starts, row) - layout_.starts.begin() - 1;
}

std::vector<SourcePtr> GroupTable::decode(int64_t group, std::span<const size_t> columns) const {
  std::vector<SourcePtr> sources = read(group, columns);
  const int64_t rows = layout_.starts[group + 1] - layout_.starts[group];
  if (sources.size() != columns.size() ||
      std::ranges::any_of(sources, [&](const SourcePtr& each) { return each->size() != rows; })) {
    fail_data("{} does not hold the {} rows that it names", location(group), rows);
  }
  return sources;
}

std::vector<SourcePtr> GroupTable::cached(int64_t group, std::span<const size_t> columns) const {
  const uint64_t key = first_key_ + group * layout_.row_bytes.size();
  std::vector<SourcePtr> sources(columns.size());
  std::vector<size_t> missing;
  const auto find_all = [&] {
    missing.clear();
    for (size_t i = 0; i < columns.size(); ++i) {
      if (!sources[i])
        sources[i] = std::static_pointer_cast<const Source>(find_block(key + columns[i]));
      if (!sources[i]) missing.push_back(columns[i]);
    }
    return missing.empty();
  };
  if (find_all()) return sources;
  const Turn turn(this, group);
  if (find_all()) return sources;
  const std::vector<SourcePtr> decoded = decode(group, missing);
  for (size_t i = 0, next = 0; i < columns.size(); ++i) {
    if (sources[i]) continue;
    sources[i] = decoded[next++];
    keep_block(key + columns[i], sources[i], sources[i]->traits().row_bytes * sources[i]->size());
  }
  return sources;
}

SourcePtr group_source(std::shared_ptr<const GroupTable> table, size_t column) {
  if (column >= table->layout().row_bytes.size()) fail_argument("there is no column {}", column);
  return std::make_shared<GroupColumn>(std::move(table), column);
}

SourcePtr ragged_source(RaggedArray array) {
  return std::make_shared<RaggedSource>(std::move(array));
}

}  // namespace headrace

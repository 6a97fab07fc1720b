// Views that pick rows.

#include <algorithm>
#include <atomic>
#include <cstring>

#include "base/fail.h"
#include "base/hash.h"
#include "dataset/sample_reader.h"
#include "dataset/view.h"
#include "headrace/dataset.h"
#include "headrace/random.h"

namespace headrace {
namespace {

// The rows of a table, or else `count` rows from `first` in strides of `step`.
struct Picks {
  std::vector<int64_t> table;
  int64_t count = 0;
  int64_t first = 0;
  int64_t step = 1;
  mutable uint64_t hash = 0;  // Taken once, for all columns, and only if it is needed.

  [[nodiscard]] uint64_t table_hash() const {
    const std::atomic_ref known(hash);
    if (known == 0) known = hash64(bytes_of_items(table));
    return known;
  }

  [[nodiscard]] int64_t operator[](int64_t i) const {
    return table.empty() ? first + i * step : table[i];
  }
};

class PickedRows final : public View {
 public:
  PickedRows(SourcePtr base, std::shared_ptr<const Picks> picks)
      : base_(std::move(base)), picks_(std::move(picks)) {}

  [[nodiscard]] int64_t size() const override { return picks_->count; }
  [[nodiscard]] bool needs_host() const override { return base_->needs_host(); }
  [[nodiscard]] Traits traits() const override {
    Traits traits = base_->traits();
    if (traits.grouping != 0)
      traits.grouping = make_key({traits.grouping, reinterpret_cast<uintptr_t>(picks_.get())});
    return traits;
  }

  [[nodiscard]] std::vector<int64_t> group_starts() const override {
    const std::vector<int64_t> base = base_->group_starts();
    if (base.empty()) return {};
    std::vector<int64_t> starts;
    for (int64_t row = 0; row < size();) {
      starts.push_back(row);
      const auto next = std::ranges::upper_bound(base, (*picks_)[row]);
      if (picks_->table.empty() && picks_->step == 1) row += *next - (*picks_)[row];
      while (row < size() && (*picks_)[row] >= next[-1] && (*picks_)[row] < *next) ++row;
    }
    starts.push_back(size());
    return starts;
  }

  [[nodiscard]] Cell resolve(int64_t row) const override { return base_->resolve((*picks_)[row]); }

  [[nodiscard]] uint64_t fingerprint() const override {
    return make_key({base_->fingerprint(), picks_->table_hash(),
                     hash64(bytes_of_items(std::array{size(), picks_->first, picks_->step}))});
  }

  // To copy all of the base pays for a column of numbers of which a fair share is picked.
  [[nodiscard]] bool copy_all(std::span<uint8_t> out) const override {
    if (out.empty()) return true;
    const size_t row_bytes = out.size() / size();
    if (row_bytes > sizeof(int64_t) || size() < base_->size() / 16)
      return !picks_->table.empty() && base_->copy_rows(picks_->table, out);
    const Value all = Value::allocate(Value::Kind::kArray, DType::kUint8,
                                      {base_->size(), static_cast<int64_t>(row_bytes)});
    if (!base_->copy_all({all.writable(), all.bytes.size()})) return false;
    for (int64_t row = 0; row < size(); ++row) {
      std::memcpy(&out[row * row_bytes], &all.bytes[(*picks_)[row] * row_bytes], row_bytes);
    }
    return true;
  }

  [[nodiscard]] bool copy_rows(std::span<const int64_t> rows,
                               std::span<uint8_t> out) const override {
    std::vector<int64_t> picked(rows.size());
    std::ranges::transform(rows, picked.begin(), [&](int64_t row) { return (*picks_)[row]; });
    return base_->copy_rows(picked, out);
  }

 private:
  SourcePtr base_;
  std::shared_ptr<const Picks> picks_;
};

Dataset pick(std::vector<Column> columns, Picks picks) {
  const auto shared = std::make_shared<const Picks>(std::move(picks));
  for (Column& column : columns) {
    column.source = std::make_shared<PickedRows>(std::move(column.source), shared);
  }
  return Dataset(std::move(columns));
}

}  // namespace

Dataset Dataset::take(std::vector<int64_t> rows) const {
  for (int64_t& row : rows) {
    if (row < 0 || row >= size_) row = checked_row(row, size_);
  }
  const int64_t count = std::ssize(rows);
  return pick(columns(), {std::move(rows), count});
}

Dataset Dataset::slice(int64_t first, int64_t count, int64_t step) const {
  const __int128_t last = first + __int128_t{step} * (count - 1);
  if (count < 0 || (count > 0 && (first < 0 || first >= size_ || last < 0 || last >= size_))) {
    fail(ErrorKind::kOutOfRange, "{} rows from row {} in steps of {} leave a data set of {} rows",
         count, first, step, size_);
  }
  return pick(columns(), {{}, count, first, step});
}

}  // namespace headrace

#include <algorithm>
#include <set>

#include "base/fail.h"
#include "dataset/view.h"
#include "headrace/dataset.h"
#include "headrace/random.h"

namespace headrace {
namespace {

class JoinedRows final : public View {
 public:
  explicit JoinedRows(std::vector<SourcePtr> parts) : parts_(std::move(parts)), starts_{0} {
    for (const SourcePtr& part : parts_) starts_.push_back(starts_.back() + part->size());
  }

  [[nodiscard]] int64_t size() const override { return starts_.back(); }
  [[nodiscard]] bool needs_host() const override {
    return std::ranges::any_of(parts_, &Source::needs_host);
  }

  [[nodiscard]] Traits traits() const override {
    Traits all{.paged = true};
    bool grouped = false;
    __uint128_t bytes = 0;
    for (const SourcePtr& part : parts_) {
      const Traits traits = part->traits();
      all.remote |= traits.remote;
      all.stored |= traits.stored;
      all.packed |= traits.packed;
      all.paged &= traits.paged;
      grouped |= traits.grouping != 0;
      all.grouping = make_key({all.grouping, traits.grouping, static_cast<uint64_t>(part->size())});
      bytes += __uint128_t{traits.row_bytes} * part->size();
    }
    all.row_bytes = static_cast<uint64_t>(bytes / std::max<int64_t>(size(), 1));
    if (!grouped) all.grouping = 0;
    return all;
  }

  // A part that has no groups is cut into some.
  [[nodiscard]] std::vector<int64_t> group_starts() const override {
    constexpr int64_t kRows = 16;
    std::vector<int64_t> starts;
    if (traits().grouping == 0) return starts;
    for (size_t i = 0; i < parts_.size(); ++i) {
      const std::vector<int64_t> own = parts_[i]->group_starts();
      for (size_t k = 0; k + 1 < own.size(); ++k) starts.push_back(starts_[i] + own[k]);
      for (int64_t row = starts_[i]; own.empty() && row < starts_[i + 1]; row += kRows)
        starts.push_back(row);
    }
    starts.push_back(size());
    return starts;
  }

  [[nodiscard]] uint64_t fingerprint() const override {
    uint64_t hash = 0;
    for (const SourcePtr& part : parts_) hash = make_key({hash, part->fingerprint()});
    return hash;
  }

  [[nodiscard]] Cell resolve(int64_t row) const override {
    const size_t part = part_of(row);
    return parts_[part]->resolve(row - starts_[part]);
  }

  [[nodiscard]] bool copy_all(std::span<uint8_t> out) const override {
    if (out.empty()) return true;
    const size_t row_bytes = out.size() / size();
    for (size_t i = 0; i < parts_.size(); ++i) {
      if (!parts_[i]->copy_all(
              out.subspan(starts_[i] * row_bytes, parts_[i]->size() * row_bytes))) {
        return false;
      }
    }
    return true;
  }

  [[nodiscard]] bool copy_rows(std::span<const int64_t> rows,
                               std::span<uint8_t> out) const override {
    const size_t row_bytes = out.size() / rows.size();
    std::vector<int64_t> run;
    for (size_t first = 0; first < rows.size(); first += run.size()) {
      const size_t part = part_of(rows[first]);
      run.clear();
      for (size_t i = first; i < rows.size() && part_of(rows[i]) == part; ++i)
        run.push_back(rows[i] - starts_[part]);
      if (!parts_[part]->copy_rows(run, out.subspan(first * row_bytes, run.size() * row_bytes)))
        return false;
    }
    return true;
  }

 private:
  [[nodiscard]] size_t part_of(int64_t row) const {
    return std::ranges::upper_bound(starts_, row) - starts_.begin() - 1;
  }

  std::vector<SourcePtr> parts_;
  std::vector<int64_t> starts_;
};

// The field that describes the column in all parts.
Field merged_field(std::span<const Dataset> parts, const std::string& name) {
  Field merged = parts.front().column(name).field;
  std::set<std::string> classes;
  bool same_classes = true;
  for (size_t i = 0; i < parts.size(); ++i) {
    Field field = parts[i].column(name).field;
    classes.insert(field.names.begin(), field.names.end());
    same_classes = same_classes && field.names == merged.names;
    field.names = merged.names;
    if (field.shape.size() == merged.shape.size())
      field.shape = merged.shape = merged.shape.merged(field.shape);
    if (field != merged) {
      fail_argument("cannot concat: column '{}' holds {} in part 0, but {} in part {}", name,
                    to_string(parts.front().column(name).field),
                    to_string(parts[i].column(name).field), i);
    }
  }
  if (!same_classes) merged.names.assign(classes.begin(), classes.end());
  return merged;
}

void check_has_columns(std::span<const Dataset> parts, size_t part, size_t other) {
  for (const Column& column : parts[other].columns()) {
    if (parts[part].find(column.name) == nullptr) {
      fail_argument(
          "cannot concat: part {} has no column '{}', which part {} has; select the "
          "columns that they share",
          part, column.name, other);
    }
  }
}

}  // namespace

Dataset concat(std::span<const Dataset> parts) {
  if (parts.empty()) fail_argument("concat needs at least one data set");
  for (size_t i = 1; i < parts.size(); ++i) {
    check_has_columns(parts, i, 0);
    check_has_columns(parts, 0, i);
  }
  std::vector<Column> columns;
  for (const Column& first : parts.front().columns()) {
    Field field = merged_field(parts, first.name);
    std::vector<SourcePtr> sources;
    for (const Dataset& part : parts) {
      const bool renumber = part.column(first.name).field.names != field.names;
      sources.push_back((renumber ? part.encode_labels(first.name, field.names) : part)
                            .column(first.name)
                            .source);
    }
    columns.push_back(
        {first.name, std::move(field), std::make_shared<JoinedRows>(std::move(sources))});
  }
  return Dataset(std::move(columns));
}

}  // namespace headrace

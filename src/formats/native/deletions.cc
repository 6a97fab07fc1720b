#include "formats/native/deletions.h"

#include <algorithm>

#include "formats/native/shard.h"

namespace headrace::native {

Deletions::Deletions(const std::shared_ptr<const Catalog>& catalog, const Manifest& manifest) {
  const auto columns = std::make_shared<const Schema>(schema());
  std::vector<Run> runs;
  int64_t deleted = 0;
  for (const ShardEntry& entry : manifest.deletions) {
    const Shard shard(catalog, columns, entry);
    for (int64_t row = 0; row < entry.rows; ++row) {
      const Shard::Found cell = shard.cell(0, row);
      WireReader in(cell.bytes, shard.path());
      const Run& run = runs.emplace_back(Run{in.count(), in.count()});
      deleted += run.count;
      in.require(run.count > 0 && run.end_slot() <= manifest.slots && deleted <= manifest.slots,
                 "it deletes rows that do not exist");
    }
  }
  if (!add(runs) || manifest.slots - deleted != manifest.commit.rows) {
    fail_damaged(catalog->manifest_path(manifest.commit.version), "its rows do not add up");
  }
}

bool Deletions::add(std::span<const Run> runs) {
  std::vector<Run> all = std::exchange(runs_, {});
  all.insert(all.end(), runs.begin(), runs.end());
  std::ranges::sort(all, {}, &Run::first_slot);
  rows_before_.clear();
  int64_t deleted = 0;
  for (const Run& run : all) {
    if (runs_.empty() || run.first_slot > runs_.back().end_slot()) {
      runs_.push_back(run);
      rows_before_.push_back(run.first_slot - deleted);
    } else if (run.first_slot == runs_.back().end_slot()) {
      runs_.back().count += run.count;
    } else {
      return false;
    }
    deleted += run.count;
  }
  return true;
}

size_t Deletions::runs_before(int64_t row) const {
  return std::ranges::upper_bound(rows_before_, row) - rows_before_.begin();
}

int64_t Deletions::slot_of(int64_t row) const {
  const size_t runs = runs_before(row);
  return runs == 0 ? row : runs_[runs - 1].end_slot() + (row - rows_before_[runs - 1]);
}

int64_t Deletions::neighbours(int64_t row) const {
  const size_t runs = runs_before(row);
  return runs == runs_.size() ? INT64_MAX : rows_before_[runs] - row;
}

bool Deletions::covers(int64_t first_slot, int64_t end_slot) const {
  const auto after = std::ranges::upper_bound(runs_, first_slot, {}, &Run::first_slot);
  return after != runs_.begin() && after[-1].end_slot() >= end_slot;
}

}  // namespace headrace::native

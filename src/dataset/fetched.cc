#include "dataset/fetched.h"

#include <algorithm>

#include "base/buffer_pool.h"

namespace headrace {

RunFetcher::RunFetcher(const Dataset& dataset, std::span<const int64_t> rows)
    : rows_(rows.size()),
      columns_(dataset.columns().size()),
      held_(std::make_shared<decltype(held_)::element_type>()) {
  std::vector<const void*> last_held(columns_);
  for (size_t row = 0; row < rows_; ++row) {
    for (size_t column = 0; column < columns_; ++column) {
      const Source::Cell cell = dataset.columns()[column].source->resolve(rows[row]);
      Source::Prepared prepared = cell.source->prepare(cell.row);
      if (prepared.owner && prepared.owner.get() != last_held[column]) {
        last_held[column] = prepared.owner.get();
        held_->push_back(std::move(prepared.owner));
      }
      held_bytes_ += prepared.bytes;
      describe({row, column, cell});
    }
  }
}

void RunFetcher::describe(const Use& use) {
  extent_.stamp = 0;
  const Store* store = use.cell.source->describe(use.cell.row, extent_);
  if (store == nullptr) return;
  const auto found = std::ranges::find(reads_, store, &Reads::store);
  Reads& reads = found == reads_.end() ? reads_.emplace_back(Reads{store}) : *found;
  for (size_t i = reads.uses.size(); i > 0 && reads.uses[i - 1].row == use.row; --i) {
    if (reads.extents[i - 1] != extent_) continue;
    shared_.emplace_back(use, reads.uses[i - 1].column);
    return;
  }
  reads.extents.push_back(extent_);
  reads.uses.push_back(use);
}

uint64_t RunFetcher::known_bytes() const {
  uint64_t bytes = 0;
  for (const Reads& reads : reads_) {
    for (const Extent& extent : reads.extents) {
      if (extent.size != Extent::kToEnd) bytes += extent.size;
    }
  }
  return bytes;
}

std::vector<Fetched> RunFetcher::fetch() {
  std::vector<Fetched> rows(rows_, {{}, held_});
  for (const Reads& reads : reads_) {
    // Each row gets memory of its own, since its neighbours may be wanted much later.
    reads.store->read_many(reads.extents, [&](size_t index, ByteView bytes) {
      const Source::Cell& cell = reads.uses[index].cell;
      cell.source->check(cell.row, bytes);
      Fetched& row = rows[reads.uses[index].row];
      row.parts.resize(columns_);
      Fetched::Part& part = row.parts[reads.uses[index].column];
      part = {allocate_buffer(bytes.size()), bytes.size()};
      std::ranges::copy(bytes, part.data.get());
      row.bytes += bytes.size();
    });
  }
  for (const auto& [use, column] : shared_) {
    rows[use.row].parts[use.column] = rows[use.row].parts[column];
  }
  return rows;
}

}  // namespace headrace

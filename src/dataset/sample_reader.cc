#include "dataset/sample_reader.h"

#include <algorithm>

#include "base/clock.h"
#include "base/fail.h"

namespace headrace {

void SampleReader::read(const Dataset& dataset, int64_t row, Sample& sample) {
  const std::vector<Column>& columns = dataset.columns();
  if (fetches_.size() < columns.size()) fetches_.resize(columns.size());
  sample.resize(columns.size());
  auto unused = fetches_.begin();
  for (size_t i = 0; i < columns.size(); ++i) {
    const Source::Cell cell = columns[i].source->resolve(row);
    if (sample[i].name != columns[i].name) sample[i].name = columns[i].name;
    if (fetches_[i].leaves_tiles) fetches_[i].tiles = cell.source->tiles(cell.row);
    if (fetches_[i].tiles) {
      sample[i].value = fetches_[i].tiles->array();
      continue;
    }
    ByteView fetched;
    unused->store = cell.source->describe(cell.row, unused->extent);
    if (unused->store != nullptr) {
      const auto fetch = std::find_if(fetches_.begin(), unused, [&](const Fetch& earlier) {
        return earlier.store == unused->store && earlier.extent == unused->extent;
      });
      if (fetch == unused) {
        const double start = now();
        fetch->store->read_now(fetch->extent, fetch->bytes);
        seconds_ += now() - start;
        ++unused;
      }
      fetched = fetch->bytes.span();
    }
    sample[i].value = cell.source->value(cell.row, fetched);
  }
}

void SampleReader::leave_tiles(size_t column) {
  if (fetches_.size() <= column) fetches_.resize(column + 1);
  fetches_[column].leaves_tiles = true;
}

void SampleReader::prefetch(const Dataset& dataset, int64_t row) {
  for (const Column& column : dataset.columns()) {
    const Source::Cell cell = column.source->resolve(row);
    cell.source->prefetch(cell.row);
  }
}

void SampleReader::expect(const Dataset& dataset, int64_t row) try {
  const double start = now();
  for (const Column& column : dataset.columns()) {
    const Source::Cell cell = column.source->resolve(row);
    if (const Store* store = cell.source->describe(cell.row, expected_)) store->expect(expected_);
  }
  seconds_ += now() - start;
} catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): reading the row will say.
}

int64_t checked_row(int64_t row, int64_t size) {
  if (row < -size || row >= size) {
    fail(ErrorKind::kOutOfRange, "row {} is out of range for a data set of {} rows", row, size);
  }
  return row < 0 ? row + size : row;
}

}  // namespace headrace

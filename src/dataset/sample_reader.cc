#include "dataset/sample_reader.h"

#include <sys/resource.h>

#include <algorithm>

#include "base/clock.h"
#include "base/fail.h"
#include "dataset/group_span.h"

namespace headrace {
namespace {

constexpr int kSlowness = 32;

int64_t waits_of_thread() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_nvcsw;
}

}  // namespace

std::vector<SourcePtr> decode_together(const Dataset& dataset, int64_t row,
                                       const Source::Cell& one) {
  const GroupTable* table = one.source->grouped().table;
  std::vector<size_t> wanted;
  for (const Column& column : dataset.columns()) {
    const Source::Grouped grouped = column.source->resolve(row).source->grouped();
    if (grouped.table == table) wanted.push_back(grouped.column);
  }
  std::ranges::sort(wanted);
  wanted.erase(std::unique(wanted.begin(), wanted.end()), wanted.end());
  return table->cached(table->group_of(one.row), wanted);
}

void SampleReader::read(const Dataset& dataset, int64_t row, Sample& sample, const Fetched& ahead) {
  const std::vector<Column>& columns = dataset.columns();
  if (fetches_.size() < columns.size()) fetches_.resize(columns.size());
  sample.resize(columns.size());
  auto unused = fetches_.begin();
  std::vector<SourcePtr> decoded;
  for (size_t i = 0; i < columns.size(); ++i) {
    const Source::Cell cell = columns[i].source->resolve(row);
    if (sample[i].name != columns[i].name) sample[i].name = columns[i].name;
    if (!ahead.parts.empty() && ahead.parts[i].data) {
      fetches_[i].tiles.reset();
      sample[i].value =
          cell.source->value(cell.row, {ahead.parts[i].data.get(), ahead.parts[i].size});
      continue;
    }
    if (std::optional<Value> value =
            ahead.span ? ahead.span->value(ahead.index, i) : std::nullopt) {
      fetches_[i].tiles.reset();
      sample[i].value = cell.source->from_group(cell.row, *std::move(value));
      continue;
    }
    if (decoded.empty() && cell.source->grouped().table != nullptr)
      decoded = decode_together(dataset, row, cell);
    if (fetches_[i].leaves_tiles) fetches_[i].tiles = cell.source->tiles(cell.row);
    if (fetches_[i].tiles) {
      sample[i].value = fetches_[i].tiles->array();
      continue;
    }
    ByteView fetched;
    unused->extent.stamp = 0;
    unused->store = cell.source->describe(cell.row, unused->extent);
    if (unused->store != nullptr) {
      const auto fetch = std::find_if(fetches_.begin(), unused, [&](const Fetch& earlier) {
        return earlier.store == unused->store && earlier.extent == unused->extent;
      });
      if (fetch == unused) {
        read_timed(*unused++);
        cell.source->check(cell.row, fetch->bytes);
      }
      fetched = fetch->bytes;
    }
    sample[i].value = cell.source->value(cell.row, fetched);
  }
}

// A read that takes long may only be large, or have lost its core, so the next is watched closely.
void SampleReader::read_timed(Fetch& fetch) {
  constexpr double kSuspectSeconds = 60e-6;
  constexpr double kSlowSeconds = 0.02;
  const int64_t waits = suspect_ ? waits_of_thread() : 0;
  const double start = now();
  fetch.bytes = fetch.store->read(fetch.extent, fetch.room);
  const double seconds = now() - start;
  const bool waited = seconds > kSlowSeconds || (suspect_ && waits_of_thread() > waits);
  if (waited) latency_ = slowness_ == 0 ? seconds : std::min(latency_, seconds);
  slowness_ = waited ? slowness_ + kSlowness / 4 : std::max(slowness_ - 1, 0);
  suspect_ = seconds > kSuspectSeconds;
  seconds_ += seconds;
}

std::optional<double> SampleReader::take_latency() {
  if (slowness_ < kSlowness) return std::nullopt;
  slowness_ = 0;
  return latency_;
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

int64_t checked_row(int64_t row, int64_t size) {
  if (row < -size || row >= size) {
    fail(ErrorKind::kOutOfRange, "row {} is out of range for a data set of {} rows", row, size);
  }
  return row < 0 ? row + size : row;
}

}  // namespace headrace

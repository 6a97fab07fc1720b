#include "dataset/span_plan.h"

#include <algorithm>
#include <tuple>

namespace headrace {
namespace {

constexpr uint64_t kRunBytes = uint64_t{1} << 20;
constexpr uint64_t kMaxRunRows = 4096;
constexpr uint64_t kMaxGapBytes = uint64_t{4} << 10;
// Planning more would hold up the first batch.
constexpr uint64_t kMaxSpanRows = uint64_t{1} << 19;

struct StoredRow {
  uintptr_t source;
  int64_t stored;  // The row of that source.
  int64_t row;
  int32_t place;
};

}  // namespace

SpanPlan plan_span(const Dataset& dataset, const ReadAhead::Plan& plan, int64_t begin,
                   uint64_t max_rows, uint64_t row_bytes) {
  const Source& heaviest = *dataset.heaviest().source;
  SpanPlan span;
  const std::vector<int64_t> rows = plan.rows(
      begin, std::min(plan.end - begin,
                      static_cast<int64_t>(std::clamp<uint64_t>(max_rows, 1, kMaxSpanRows))));
  span.begin = begin;
  span.end = begin + std::ssize(rows);
  std::vector<StoredRow> wanted;
  for (int32_t place = 0; place < std::ssize(rows); ++place) {
    if (rows[place] < 0) continue;
    const Source::Cell cell = heaviest.resolve(rows[place]);
    wanted.push_back({reinterpret_cast<uintptr_t>(cell.source), cell.row, rows[place], place});
  }
  std::ranges::sort(wanted, {}, [](const StoredRow& w) { return std::tie(w.source, w.stored); });

  const uint64_t run_bytes = std::min(kRunBytes, plan.memory / 32);
  const uint64_t most = dataset.traits().packed ? std::min(run_bytes / row_bytes, kMaxRunRows) : 1;
  const auto max_step = static_cast<int64_t>(1 + kMaxGapBytes / row_bytes);
  for (size_t i = 0; i < wanted.size(); ++i) {
    const StoredRow& next = wanted[i];
    if (i == 0 || span.runs.back().size >= most || next.source != wanted[i - 1].source ||
        next.stored - wanted[i - 1].stored > max_step) {
      span.runs.push_back({i, 0, next.place});
    }
    SpanPlan::Run& run = span.runs.back();
    ++run.size;
    run.first_place = std::min(run.first_place, next.place);
    span.rows.push_back(next.row);
    span.places.push_back(next.place);
  }
  std::ranges::sort(span.runs, {}, &SpanPlan::Run::first_place);
  span.run_of.assign(span.end - begin, -1);
  for (size_t run = 0; run < span.runs.size(); ++run) {
    for (const int32_t place : span.places_of(run)) span.run_of[place] = static_cast<int32_t>(run);
  }
  return span;
}

}  // namespace headrace

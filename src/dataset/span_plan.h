#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "dataset/read_ahead.h"

namespace headrace {

// Some indexes of an order, cut into runs of rows that are stored side by side.
struct SpanPlan {
  struct Run {
    size_t first;  // In `rows` and `places`.
    size_t size;
    int32_t first_place;
  };

  int64_t begin = 0;
  int64_t end = 0;
  std::vector<Run> runs;        // In the order in which they are first needed.
  std::vector<int64_t> rows;    // In the order in which they are stored.
  std::vector<int32_t> places;  // The index of each of `rows`, counted from `begin`.
  std::vector<int32_t> run_of;  // By place; negative if no row is wanted there.

  [[nodiscard]] std::span<const int64_t> rows_of(size_t run) const {
    return std::span(rows).subspan(runs[run].first, runs[run].size);
  }
  [[nodiscard]] std::span<const int32_t> places_of(size_t run) const {
    return std::span(places).subspan(runs[run].first, runs[run].size);
  }
};

// From `begin`: at least one index, and at most `max_rows`.
SpanPlan plan_span(const Dataset& dataset, const ReadAhead::Plan& plan, int64_t begin,
                   uint64_t max_rows, uint64_t row_bytes);

}  // namespace headrace

#pragma once

#include <array>
#include <memory>

#include "codec/jpeg/frame.h"
#include "codec/jpeg/scan.h"
#include "codec/jpeg/seek_points.h"

namespace headrace::jpeg {

// Some rows of MCUs, and where their samples go.
struct Band {
  int first_row = 0;  // In MCUs.
  int end_row = 0;
  int first_column = 0;  // In MCUs. The planes start at the segment that holds this column.
  int end_column = 0;

  // A ring of MCU rows for each component: row r is at index r % ring_rows. A row has room for
  // whole segments.
  std::array<uint8_t*, kMaxComponents> planes{};
  std::array<size_t, kMaxComponents> strides{};
  int ring_rows = 0;
};

// Decodes segments from their seek points, several in lockstep so that one core overlaps the
// latencies of their table look-ups.
class SegmentDecoder {
 public:
  SegmentDecoder();
  ~SegmentDecoder();

  void prepare(const Frame& frame);

  // Returns false if the points do not fit the scan, or if coefficients are so far out of range
  // that the result could differ from libjpeg's.
  [[nodiscard]] bool decode(const Frame& frame, const Scan& scan, const SeekPoints& points,
                            const Band& band);

  struct State;

 private:
  std::unique_ptr<State> state_;
};

}  // namespace headrace::jpeg

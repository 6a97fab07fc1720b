#pragma once

#include <array>
#include <cstdint>

#include "codec/jpeg/frame.h"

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

class BandSource {
 public:
  virtual ~BandSource() = default;

  // Fills the band. Returns false if the result could differ from libjpeg's, as it may where
  // coefficients are far out of range.
  [[nodiscard]] virtual bool decode(const Band& band) = 0;
};

}  // namespace headrace::jpeg

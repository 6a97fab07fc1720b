#pragma once

#include "headrace/effects.h"
#include "render/row_buffer.h"

namespace headrace {

// Reads a whole image, measures it, and yields it through the tables that follow from that.
class StretchReader final : public RowReader {
 public:
  Rows open(Rows source, Size size, const effects::Stretch& stretch);
  void start(const Box& region) override;
  void read_row(const PlaneRow& row) override { read_rows(row, 0, 1); }
  void read_rows(PlaneRow row, size_t stride, int count) override;

  // Of one plane.
  struct Measures {
    uint64_t sum = 0;
    uint8_t least = 255;
    uint8_t most = 0;
    // Four histograms take turns, since neighbours are often equal and would wait for each other.
    std::array<std::array<uint32_t, 256>, 4> counts;
  };

 private:
  [[nodiscard]] effects::Levels levels_of(int plane) const;

  Rows source_;
  Size size_;
  const effects::Stretch* stretch_ = nullptr;
  RowBuffer image_;
  std::array<Measures, kMaxChannels> measures_{};
  std::array<effects::Levels, kMaxChannels> tables_{};
  Box region_;  // What is left of it.
};

}  // namespace headrace

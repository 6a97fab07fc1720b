#pragma once

#include <memory>

#include "codec/jpeg/band.h"
#include "codec/jpeg/scan.h"
#include "codec/jpeg/seek_points.h"

namespace headrace::jpeg {

// Decodes segments from their seek points, several in lockstep so that one core overlaps the
// latencies of their table look-ups.
class SegmentDecoder final : public BandSource {
 public:
  SegmentDecoder();
  ~SegmentDecoder() override;

  // The arguments must live until the last band has been decoded.
  void prepare(const Frame& frame, const Scan& scan, const SeekPoints& points);
  // Also returns false if the points do not fit the scan.
  [[nodiscard]] bool decode(const Band& band) override;

  struct State;

 private:
  const Frame* frame_ = nullptr;
  const Scan* scan_ = nullptr;
  const SeekPoints* points_ = nullptr;
  std::unique_ptr<State> state_;
};

}  // namespace headrace::jpeg

#pragma once

#include <memory>

#include "codec/jpeg/frame.h"
#include "codec/jpeg/scan.h"
#include "codec/jpeg/seek_points.h"

namespace headrace::jpeg {

// Finds the seek points of a scan that has none yet, and so proves the scan sound.
//
// Lanes start at restart markers or, failing those, at arbitrary bits. A lane that starts blindly
// soon falls into step with the true stream, and the lane before it runs on until both agree on the
// start of an MCU. Coefficients are skipped, not decoded, so one look-up can pass several.
class PointFinder {
 public:
  PointFinder();
  ~PointFinder();

  // Returns false if the scan has an invalid code, overfills a block or ends early.
  [[nodiscard]] bool find(const Frame& frame, const Scan& scan, SeekPoints& points);

  struct State;

 private:
  std::unique_ptr<State> state_;
};

}  // namespace headrace::jpeg

#pragma once

#include <cstdint>
#include <vector>

#include "codec/jpeg/frame.h"
#include "headrace/bytes.h"

namespace headrace::jpeg {

// The entropy-coded data of a frame as a plain bit stream, without stuffing or restart markers.
class Scan {
 public:
  // Lanes do not check where they read. A segment is shorter than this, whatever its bits, and
  // this many bytes can be read past the end.
  static constexpr size_t kOverread = 8192;

  // Returns false unless the scan has its restart markers in order and ends the image.
  [[nodiscard]] bool load(const Frame& frame);
  // The same for any scan. Leaves `stuffed` at the marker that follows, which may be any.
  [[nodiscard]] bool load(ByteView& stuffed, int intervals);

  [[nodiscard]] const uint8_t* data() const { return bytes_.data(); }
  [[nodiscard]] uint32_t bits() const { return starts_.back(); }
  // The first bit of a restart interval; for one past the last interval, `bits()`.
  [[nodiscard]] uint32_t interval_start(int interval) const { return starts_[interval]; }

 private:
  Scratch<uint8_t> bytes_;
  std::vector<uint32_t> starts_;
};

}  // namespace headrace::jpeg

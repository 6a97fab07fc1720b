#pragma once

#include <deque>
#include <span>

#include "render/smoothing.h"
#include "render/stretching.h"
#include "render/tones.h"
#include "render/warping.h"

namespace headrace {

// Joins a reader for each effect of a pass, so that rows flow through them all while they are in
// the CPU's cache, and a crop at the end reaches the source.
class EffectChain {
 public:
  // `source` shows an image of `size`, and is first made to have `channels`. The result is valid
  // until the next call.
  Rows connect(Rows source, Size size, int channels, std::span<const Effect> list);

 private:
  // Readers keep their buffers from image to image.
  template <class Reader>
  struct Spares {
    std::deque<Reader> readers;
    size_t used = 0;

    Reader& take() { return ++used > readers.size() ? readers.emplace_back() : readers[used - 1]; }
  };

  Spares<ToneReader> tones_;
  Spares<StretchReader> stretches_;
  Spares<SmoothingReader> smoothings_;
  Spares<WarpReader> warps_;
};

}  // namespace headrace

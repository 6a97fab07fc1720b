#pragma once

#include "render/canvas.h"

namespace headrace {

// Whether an effect is worked from memory, by `remap`: a Fold, or a Warp of wide pixels.
bool remaps(const Effect& effect, DType dtype);
Size size_after_remap(const Effect& effect);
// `result` has that size, and else the form of `source`.
void remap(const Effect& effect, const Canvas& source, const Canvas& result);

}  // namespace headrace

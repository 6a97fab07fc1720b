#pragma once

#include "render/canvas.h"

namespace headrace {

// Whether an effect is worked from memory, by `remap`: a Fold, or a Warp of wide pixels.
bool remaps(const Effect& effect, DType dtype);
Size size_after_remap(const Effect& effect);
// `result` has that size, and else the form of `source`.
void remap(const Effect& effect, const Canvas& source, const Canvas& result);

// Whether a pass without effects, from 8-bit pixels in memory, is only a copy of rows.
bool copies_rows(const ImagePlan::Pass& pass, const Canvas& source, const Canvas& canvas);
void copy_shown_rows(const ImagePlan::Pass& pass, const Canvas& source, const Canvas& canvas);

}  // namespace headrace

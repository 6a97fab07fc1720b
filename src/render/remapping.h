#pragma once

#include "headrace/bytes.h"
#include "render/canvas.h"

namespace headrace {

// Whether an effect is worked from memory, by `remap`: a Fold, or a Warp of wide pixels.
bool remaps(const Effect& effect, DType dtype);
// The result lies in `room`, in the form that `source` has.
Canvas remap(const Effect& effect, const Canvas& source, Scratch<uint8_t>& room);

// Whether a pass without effects, from 8-bit pixels in memory, is only a copy of rows.
bool copies_rows(const ImagePlan::Pass& pass, const Canvas& source, const Canvas& canvas);
void copy_shown_rows(const ImagePlan::Pass& pass, const Canvas& source, const Canvas& canvas);

}  // namespace headrace

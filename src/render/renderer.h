#pragma once

#include <array>

#include "codec/interleaved.h"
#include "headrace/image_plan.h"
#include "render/canvas.h"
#include "render/readers.h"
#include "render/resampler.h"
#include "render/wide_pass.h"

namespace headrace {

// Carries out image plans. Use one on each thread.
class Renderer {
 public:
  // Room for the result: the plan's size, channels and type.
  struct Output {
    uint8_t* data = nullptr;
    bool planar = false;
    bool stream = false;  // See Canvas.
  };

  // From 8-bit pixels of `planes` channels. Gray and RGB become what the plan has.
  void render(const ImagePlan& plan, RowReader& reader, int planes, const Output& output);
  // From height x width x channels of the plan's source type.
  void render(const ImagePlan& plan, const uint8_t* pixels, const Output& output);

 private:
  using Axis = ImagePlan::Axis;

  // The source of a pass: a reader for 8-bit pixels, or else memory.
  struct Input {
    RowReader* reader = nullptr;
    int planes = 0;
    const uint8_t* pixels = nullptr;
  };

  Input input_from(const ImagePlan& plan, const uint8_t* pixels, Size size);
  void run(const ImagePlan& plan, Input input, const Output& output);
  void draw(RowReader& reader, const ImagePlan::Pass& pass, const Target& target);
  void draw_stored(RowReader& reader, const Axis& x, const Axis& y, const ImagePlan::Pass& pass,
                   const Target& target);

  Resampler resampler_;
  WidePass wide_pass_;
  Filter second_filter_;
  RowBuffer rows_;
  GrayReader gray_reader_;
  InterleavedReader pass_reader_;
  InterleavedReader halfway_reader_;
  TransposingReader transposing_reader_;
  std::array<Scratch<uint8_t>, 2> between_passes_;
  Scratch<uint8_t> operated_;
  Scratch<uint8_t> halfway_;
  Scratch<uint8_t> untransposed_;
};

}  // namespace headrace

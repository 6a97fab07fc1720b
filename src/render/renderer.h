#pragma once

#include <array>

#include "codec/interleaved.h"
#include "headrace/image_plan.h"
#include "render/canvas.h"
#include "render/effect_chain.h"
#include "render/grain.h"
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
  // From 8-bit planes that hold the plan's `source_box`.
  void render(const ImagePlan& plan, const Planes& planes, const Output& output);

 private:
  using Axis = ImagePlan::Axis;

  // The source of a pass: a reader if it has 8-bit pixels, and memory if it lies there whole.
  struct Input {
    Rows rows;
    Canvas memory = {};
  };

  Input input_from(const Canvas& memory);
  Canvas canvas_for(const ImagePlan& plan, size_t pass, const Input& input, const Output& output);
  void run(const ImagePlan& plan, Input input, const Output& output);
  void draw(RowReader& reader, const ImagePlan::Pass& pass, const Target& target);
  void draw_stored(RowReader& reader, const Axis& x, const Axis& y, const ImagePlan::Pass& pass,
                   const Target& target);

  Resampler resampler_;
  Resampler second_resampler_;  // Each keeps its filters for the next image.
  WidePass wide_pass_;
  Filter second_filter_;
  RowBuffer rows_;
  EffectChain chain_;
  GrainPainter grain_painter_;
  InterleavedReader interleaved_reader_;
  PlanarReader planar_reader_;
  PlanarReader halfway_reader_;
  TransposingReader transposing_reader_;
  std::array<Scratch<uint8_t>, 2> between_passes_;
  Scratch<uint8_t> operated_;
  Scratch<uint8_t> halfway_;
  Scratch<uint8_t> untransposed_;
};

}  // namespace headrace

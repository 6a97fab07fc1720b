#include "render/renderer.h"

#include "headrace/decoder.h"

namespace headrace {
namespace {

Canvas pixel_canvas(Size size, int channels, DType dtype) {
  checked_image_size(size.width, size.height);
  Canvas canvas;
  canvas.size = size;
  canvas.channels = channels;
  canvas.dtype = dtype;
  return canvas;
}

Target whole(const Canvas& canvas) {
  return {&canvas, {0, 0, canvas.size.width, canvas.size.height}, canvas.channels};
}

ImagePlan::Axis picking(int begin, int size) {
  return {begin, size, false, size, 0, size, false, 0};
}

}  // namespace

void Renderer::render(const ImagePlan& plan, RowReader& reader, int planes, const Output& output) {
  if (planes > plan.channels()) {
    gray_reader_.open(reader);
    run(plan, {&gray_reader_, 1}, output);
  } else {
    run(plan, {&reader, planes}, output);
  }
}

void Renderer::render(const ImagePlan& plan, const uint8_t* pixels, const Output& output) {
  run(plan, input_from(plan, pixels, plan.passes().front().source), output);
}

Renderer::Input Renderer::input_from(const ImagePlan& plan, const uint8_t* pixels, Size size) {
  if (plan.source_dtype() != DType::kUint8) return {nullptr, plan.channels(), pixels};
  pass_reader_.open(pixels, size, plan.channels());
  return {&pass_reader_, plan.channels(), pixels};
}

void Renderer::run(const ImagePlan& plan, Input input, const Output& output) {
  const auto passes = plan.passes();
  for (size_t i = 0; i < passes.size(); ++i) {
    const ImagePlan::Pass& pass = passes[i];
    if (pass.before) {
      const Canvas result = pixel_canvas(pass.source, plan.channels(), plan.source_dtype());
      uint8_t* pixels = operated_.reset(result.bytes());
      pass.before(input.pixels, passes[i - 1].canvas, pixels,
                  plan.channels() * size_of(plan.source_dtype()));
      input = input_from(plan, pixels, pass.source);
    }

    const bool last = i + 1 == passes.size();
    const bool unchanged = !pass.transpose && pass.fills.empty() &&
                           pass.x == picking(0, pass.source.width) &&
                           pass.y == picking(0, pass.source.height);
    if (!last && unchanged && input.pixels != nullptr && !pass.before) continue;

    Canvas canvas = pixel_canvas(pass.canvas, plan.channels(), plan.source_dtype());
    if (last) {
      canvas.data = output.data;
      canvas.planar = output.planar;
      canvas.stream = output.stream && pass.fills.empty();
      canvas.dtype = plan.dtype();
      for (int c = 0; c < canvas.channels; ++c) {
        canvas.gain[c] = static_cast<float>(plan.gain()[c]);
        canvas.bias[c] = static_cast<float>(plan.bias()[c]);
      }
    } else {
      const bool reads_first = input.pixels == between_passes_[0].data();
      canvas.data = between_passes_[reads_first ? 1 : 0].reset(canvas.bytes());
    }

    const Box shown{pass.x.offset, pass.y.offset, pass.x.size, pass.y.size};
    if (input.reader == nullptr) {
      if (!shown.empty()) wide_pass_.run(input.pixels, plan.source_dtype(), pass, canvas);
    } else if (shown.empty()) {
      input.reader->start({0, 0, 1, 1});  // A bad file is an error whatever the crop.
    } else {
      draw(*input.reader, pass, {&canvas, shown, input.planes});
    }
    for (const ImagePlan::Fill& fill : pass.fills) paint(canvas, fill);
    finish(canvas);
    if (!last) input = input_from(plan, canvas.data, canvas.size);
  }
}

// A transposed source is resized as it is stored, since the result is usually the smaller.
void Renderer::draw(RowReader& reader, const ImagePlan::Pass& pass, const Target& target) {
  if (!pass.transpose) return draw_stored(reader, pass.x, pass.y, pass, target);
  Canvas stored = pixel_canvas(target.box.size().transposed(), target.planes, DType::kUint8);
  stored.planar = true;
  stored.data = untransposed_.reset(stored.bytes() +
                                    size_t{TransposingReader::kTile} * (stored.size.width + 1));
  draw_stored(reader, pass.y, pass.x, pass, whole(stored));
  transposing_reader_.open(stored.data, stored.size, target.planes);
  transposing_reader_.start(target.box);
  copy_rows(transposing_reader_, target, false, false, rows_);
}

void Renderer::draw_stored(RowReader& reader, const Axis& x, const Axis& y,
                           const ImagePlan::Pass& pass, const Target& target) {
  if (!x.scales() && !y.scales()) {
    reader.start({x.first_shown(), y.first_shown(), x.size, y.size});
    return copy_rows(reader, target, x.reverses(), y.reverses(), rows_);
  }
  if (pass.interpolation != Interpolation::kBicubic || !x.scales() || !y.scales()) {
    return resampler_.run(reader, x, y, pass.interpolation, target);
  }

  // Bicubic overshoots, and Pillow clamps between the axes, so their order matters. Pillow 13 goes
  // across the upright image first, unless it loses over twice as many rows as columns.
  const int lost_rows = pass.y.source_size - pass.y.scaled_size;
  const int lost_columns = pass.x.source_size - pass.x.scaled_size;
  const bool down_first = lost_rows > 0 && lost_rows > 2 * lost_columns;
  const bool x_first = down_first == pass.transpose;
  Axis second = x_first ? y : x;
  second_filter_.assign(second, pass.interpolation);
  const Axis kept = picking(second_filter_.source_begin(), second_filter_.source_size());
  second.source_begin -= kept.source_begin;
  Canvas halfway = pixel_canvas(x_first ? Size{x.size, kept.size} : Size{kept.size, y.size},
                                target.planes, DType::kUint8);
  halfway.data = halfway_.reset(halfway.bytes());
  resampler_.run(reader, x_first ? x : kept, x_first ? kept : y, pass.interpolation,
                 whole(halfway));
  halfway_reader_.open(halfway.data, halfway.size, target.planes);
  resampler_.run(halfway_reader_, x_first ? picking(0, x.size) : second,
                 x_first ? second : picking(0, y.size), pass.interpolation, target);
}

}  // namespace headrace

#include "render/renderer.h"

#include "render/remapping.h"

#include <cstring>

namespace headrace {
namespace {

Canvas pixel_canvas(Size size, int channels, DType dtype) {
  checked_image_size(size.width, size.height);
  Canvas canvas;
  canvas.size = size;
  canvas.channels = channels;
  canvas.dtype = dtype;
  canvas.planar = dtype == DType::kUint8;
  return canvas;
}

Target whole(const Canvas& canvas) {
  return {&canvas, {0, 0, canvas.size.width, canvas.size.height}, canvas.channels};
}

// Whether a pass without effects, from 8-bit pixels in memory, is only a copy of rows.
bool copies_rows(const ImagePlan::Pass& pass, const Canvas& source, const Canvas& canvas) {
  return source.data != nullptr && !pass.transpose && !pass.x.scales() && !pass.y.scales() &&
         !pass.x.reverses() && canvas.dtype == DType::kUint8 &&
         source.channels == canvas.channels &&
         (source.planar == canvas.planar || canvas.channels == 1);
}

void copy_shown_rows(const ImagePlan::Pass& pass, const Canvas& source, const Canvas& canvas) {
  constexpr int kRowsAhead = 2;
  const int planes = canvas.planar ? canvas.channels : 1;
  const size_t bytes = static_cast<size_t>(pass.x.size) * (canvas.channels / planes);
  const int last = pass.y.size - 1;
  for (int c = 0; c < planes; ++c) {
    const auto row = [&](int y) {
      return source.data + source.offset(pass.x.first_shown(),
                                         pass.y.first_shown() + (pass.y.reverses() ? last - y : y),
                                         c);
    };
    for (int y = 0; y <= last; ++y) {
      const uint8_t* later = row(std::min(y + kRowsAhead, last));
      for (size_t i = 0; i < bytes; i += 64) __builtin_prefetch(later + i);
      std::memcpy(canvas.data + canvas.offset(pass.x.offset, pass.y.offset + y, c), row(y), bytes);
    }
  }
}

}  // namespace

void Renderer::render(const ImagePlan& plan, RowReader& reader, int planes, const Output& output) {
  run(plan, {{&reader, planes}}, output);
}

void Renderer::render(const ImagePlan& plan, const uint8_t* pixels, const Output& output) {
  Canvas memory =
      pixel_canvas(plan.passes().front().source, plan.source_channels(), plan.source_dtype());
  memory.data = const_cast<uint8_t*>(pixels);  // NOLINT(*-const-cast): it is only read.
  memory.planar = false;
  run(plan, input_from(memory), output);
}

void Renderer::render(const ImagePlan& plan, const Planes& planes, const Output& output) {
  planar_reader_.open(planes);
  run(plan, {{&planar_reader_, planes.count}}, output);
}

Renderer::Input Renderer::input_from(const Canvas& memory) {
  if (memory.dtype != DType::kUint8) return {{nullptr, memory.channels}, memory};
  if (memory.planar) {
    planar_reader_.open({memory.data, whole(memory).box, memory.channels});
    return {{&planar_reader_, memory.channels}, memory};
  }
  interleaved_reader_.open(memory.data, memory.size, memory.channels);
  return {{&interleaved_reader_, memory.channels}, memory};
}

Canvas Renderer::canvas_for(const ImagePlan& plan, size_t pass, const Input& input,
                            const Output& output) {
  const ImagePlan::Pass& own = plan.passes()[pass];
  Canvas canvas = pixel_canvas(own.canvas, own.channels, plan.source_dtype());
  if (pass + 1 < plan.passes().size()) {
    const bool reads_first = input.memory.data == between_passes_[0].data();
    canvas.data = between_passes_[reads_first ? 1 : 0].reset(canvas.bytes());
    return canvas;
  }
  canvas.data = output.data;
  canvas.planar = output.planar;
  canvas.stream = output.stream && own.fills.empty();
  canvas.dtype = plan.dtype();
  for (int c = 0; c < canvas.channels; ++c) {
    canvas.gain[c] = static_cast<float>(plan.gain()[c]);
    canvas.bias[c] = static_cast<float>(plan.bias()[c]);
  }
  return canvas;
}

void Renderer::run(const ImagePlan& plan, Input input, const Output& output) {
  const auto passes = plan.passes();
  for (size_t i = 0; i < passes.size(); ++i) {
    const ImagePlan::Pass& pass = passes[i];
    const bool last = i + 1 == passes.size();
    std::span<const Effect> effects = pass.effects;
    if (!last && effects.empty() && pass.keeps_geometry() && input.memory.data != nullptr) continue;
    if (!effects.empty() && remaps(effects.front(), plan.source_dtype())) {
      Canvas result = input.memory;
      result.size = size_after_remap(effects.front());
      const bool is_all = last && effects.size() == 1 && pass.keeps_geometry() &&
                          !plan.converts() &&
                          (result.planar == output.planar || result.channels == 1);
      result.data = is_all ? output.data : operated_.reset(result.bytes());
      remap(effects.front(), input.memory, result);
      if (is_all) return;
      input = input_from(result);
      effects = effects.subspan(1);
    }

    const Canvas canvas = canvas_for(plan, i, input, output);
    const Box shown{pass.x.offset, pass.y.offset, pass.x.size, pass.y.size};
    if (input.rows.reader == nullptr) {
      if (!shown.empty()) wide_pass_.run(input.memory.data, plan.source_dtype(), pass, canvas);
    } else if (shown.empty()) {
      input.rows.reader->start({0, 0, 1, 1});  // A bad file is an error whatever the crop.
    } else if (effects.empty() && copies_rows(pass, input.memory, canvas)) {
      copy_shown_rows(pass, input.memory, canvas);
    } else {
      const Size size = input.memory.data != nullptr ? input.memory.size : pass.source;
      const int channels = i == 0 ? plan.source_channels() : passes[i - 1].channels;
      const Rows rows = chain_.connect(input.rows, size, channels, effects);
      draw(*rows.reader, pass, {&canvas, shown, rows.planes});
    }
    for (const ImagePlan::Fill& fill : pass.fills) {
      if (fill.grain) {
        grain_painter_.paint(canvas, fill, *fill.grain);
      } else {
        paint(canvas, fill);
      }
    }
    finish(canvas);
    if (!last) input = input_from(canvas);
  }
}

// A transposed source is resized as it is stored, since the result is usually the smaller.
void Renderer::draw(RowReader& reader, const ImagePlan::Pass& pass, const Target& target) {
  if (!pass.transpose) return draw_stored(reader, pass.x, pass.y, pass, target);
  Canvas stored = pixel_canvas(target.box.size().transposed(), target.planes, DType::kUint8);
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
  const Axis kept =
      ImagePlan::Axis::picking(second_filter_.source_begin(), second_filter_.source_size());
  second.source_begin -= kept.source_begin;
  Canvas halfway = pixel_canvas(x_first ? Size{x.size, kept.size} : Size{kept.size, y.size},
                                target.planes, DType::kUint8);
  halfway.data = halfway_.reset(halfway.bytes());
  resampler_.run(reader, x_first ? x : kept, x_first ? kept : y, pass.interpolation,
                 whole(halfway));
  halfway_reader_.open({halfway.data, whole(halfway).box, target.planes});
  second_resampler_.run(halfway_reader_, x_first ? ImagePlan::Axis::picking(0, x.size) : second,
                        x_first ? second : ImagePlan::Axis::picking(0, y.size), pass.interpolation,
                        target);
}

}  // namespace headrace

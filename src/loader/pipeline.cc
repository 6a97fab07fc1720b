#include "headrace/pipeline.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/buffer_pool.h"
#include "base/fail.h"
#include "base/tasks.h"
#include "dataset/sample_reader.h"
#include "loader/rehearsal.h"
#include "render/image_maker.h"

namespace headrace {

struct Pipeline::State {
  // Each thread that calls keeps its tables and buffers.
  ImageMaker& plan(const Value& image, uint64_t draw) const {
    thread_local ImageMaker maker;
    if (image.kind != Value::Kind::kEncodedImage && !image.is_array())
      fail_data("it is neither the bytes of an image file nor an array");
    recipe.plan(
        image.is_array() ? maker.open_array(image) : maker.open_encoded(image, options.image),
        {make_key({options.seed, draw})});
    return maker;
  }

  Value allocate(DType dtype, const Shape& shape) {
    const size_t size = shape.elements() * size_of(dtype);
    const std::shared_ptr<uint8_t> memory = pool.acquire(size);
    return {Value::Kind::kImage, dtype, shape, {memory.get(), size}, memory};
  }

  template <class Action>
  static auto naming(int64_t index, const Action& action) {
    try {
      return action();
    } catch (const Error& error) {
      if (!blames_sample(error)) throw;
      throw SampleError(index, "image", error.what());
    }
  }

  PipelineOptions options;
  ColumnRecipe recipe;
  bool planar = false;
  BufferPool pool{size_t{64} << 20};
};

Pipeline::Pipeline(PipelineOptions options) : state_(std::make_shared<State>()) {
  if (options.image.kind != Field::Kind::kImage) fail_argument("a pipeline decodes images");
  const Dataset example({{"image", options.image, list_source({})}});
  LoaderOptions loader;
  loader.phases = {{{"image", options.transforms}}};
  const Recipe recipe(example, loader);
  rehearse(example, loader, recipe);
  state_->recipe = recipe.of(0, 0, {});
  if (!state_->recipe.views.empty()) fail_argument("Views: a pipeline makes one image of each");
  if (options.threads < 1) options.threads = default_threads();
  state_->planar = options.layout == Layout::kNchw;
  state_->options = std::move(options);
}

Value Pipeline::operator()(const Value& image, uint64_t draw) const {
  return State::naming(0, [&] {
    ImageMaker& maker = state_->plan(image, draw);
    Value result = state_->allocate(maker.dtype(), maker.shape(state_->planar));
    maker.render({result.writable(), state_->planar});
    return result;
  });
}

Value Pipeline::operator()(std::span<const Value> images, uint64_t first_draw) const {
  if (images.empty()) fail_argument("a batch needs an image");
  State& state = *state_;
  const Value batch = State::naming(0, [&] {
    const ImageMaker& maker = state.plan(images[0], first_draw);
    return state.allocate(maker.dtype(), maker.shape(state.planar).stacked(std::ssize(images)));
  });
  std::vector<std::exception_ptr> errors(images.size());
  share_out(std::ssize(images), state.options.threads, [&](int64_t i) noexcept {
    try {
      State::naming(i, [&] {
        ImageMaker& maker = state.plan(images[i], first_draw + i);
        const Value place = batch.row(i);
        if (maker.shape(state.planar) != place.shape || maker.dtype() != place.dtype) {
          fail_argument(
              "images 0 and {} cannot be stacked, as ({}) and ({}); add a transform that fixes the "
              "size",
              i, fmt::join(place.shape, ", "), fmt::join(maker.shape(state.planar), ", "));
        }
        maker.render({place.writable(), state.planar});
      });
    } catch (...) {
      errors[i] = std::current_exception();
    }
  });
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
  return batch;
}

Scaling scaling_of(const TransformList& transforms, DType dtype, int channels) {
  ImagePlan plan;
  reset_for_array(plan, dtype, {1, 1, channels});
  ColumnRecipe{"", transforms}.plan(plan, {});
  const auto first = [&](const Color& all) {
    return std::vector<float>(all.begin(), all.begin() + channels);
  };
  return {first(plan.gain()), first(plan.bias()), plan.dtype()};
}

}  // namespace headrace

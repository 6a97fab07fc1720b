#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/numbers.h"
#include "render/canvas.h"
#include "transform/batch_columns.h"

namespace headrace::transforms {
namespace {

// Marsaglia and Tsang's method. It gives the logarithm, which a small shape would not underflow.
double log_of_gamma(double shape, Random& random) {
  const auto log_of_uniform = [&] { return std::log1p(-random.uniform()); };
  const double boost = shape < 1 ? log_of_uniform() / shape : 0;
  const double d = (shape < 1 ? shape + 1 : shape) - 1.0 / 3;
  for (;;) {
    const double radius = std::sqrt(-2 * log_of_uniform());
    const double normal = radius * std::cos(2 * std::numbers::pi * random.uniform());
    const double v = std::pow(1 + normal / std::sqrt(9 * d), 3);
    if (v > 0 && log_of_uniform() < normal * normal / 2 + d * (1 - v + std::log(v)))
      return std::log(d * v) + boost;
  }
}

double draw_beta(double alpha, Random& random) {
  const double first = log_of_gamma(alpha, random);
  return 1 / (1 + std::exp(log_of_gamma(alpha, random) - first));
}

// Each row keeps `share` of itself, and takes the rest from the one before. It goes down the batch
// with a stretch that stays in the CPU's cache.
void blend_rows(const Value& rows, float share) {
  constexpr size_t kStretch = 4096;
  const size_t item = size_of(rows.dtype);
  const size_t count = rows.shape[0];
  const size_t length = rows.bytes.size() / item / count;
  Scratch<float> before;
  Scratch<float> own;
  for (size_t begin = 0; begin < length; begin += kStretch) {
    const size_t size = std::min(kStretch, length - begin);
    const auto place = [&](size_t row) { return rows.writable() + (row * length + begin) * item; };
    load_values(place(count - 1), size, rows.dtype, before.reset(size));
    for (size_t row = 0; row < count; ++row) {
      if (rows.dtype == DType::kFloat32) {
        blend_values(reinterpret_cast<float*>(place(row)), before.data(), size, share);
        continue;
      }
      load_values(place(row), size, rows.dtype, own.reset(size));
      blend_values(own.data(), before.data(), size, share);
      store_values(own.data(), size, rows.dtype, place(row));
    }
  }
}

// The first image of a stack.
Canvas canvas_of(const Value& images, bool planar) {
  const Shape& shape = images.shape;
  const auto side = [&](size_t axis) { return static_cast<int>(shape[axis]); };
  if (shape.size() == 3) return {images.writable(), {side(2), side(1)}, 1, true, images.dtype};
  if (planar) return {images.writable(), {side(3), side(2)}, side(1), true, images.dtype};
  return {images.writable(), {side(2), side(1)}, side(3), false, images.dtype};
}

// Each image takes the box from the one before.
void pass_box_on(const Canvas& first, int64_t count, const Box& box) {
  const size_t item = size_of(first.dtype);
  const int planes = first.planar ? first.channels : 1;
  const size_t run = item * box.width * (first.channels / planes);
  Scratch<uint8_t> spare;
  spare.reset(run * box.height);
  for (int c = 0; c < planes; ++c) {
    const auto each_run = [&](int64_t image, const auto& action) {
      for (int y = 0; y < box.height; ++y) {
        action(first.data + image * first.bytes() + first.offset(box.x, box.y + y, c) * item,
               spare.data() + y * run);
      }
    };
    each_run(count - 1, [&](const uint8_t* in, uint8_t* out) { std::copy_n(in, run, out); });
    for (int64_t image = 0; image < count; ++image)
      each_run(image,
               [&](uint8_t* own, uint8_t* other) { std::swap_ranges(own, own + run, other); });
  }
}

class Mixer {
 public:
  explicit Mixer(Declaration& d)
      : alpha_(d("alpha", types::number(types::kPositive), 1.0)),
        classes_(d("num_classes", types::optional(types::integer(1, 1 << 24)), kNone)),
        label_(d("label", types::optional(types::text()), kNone)) {}

  // `mix` gets the images, whether they are planar, and the share that was drawn. It returns the
  // share that each image has kept.
  template <class Mix>
  void declare(Declaration& d, Mix mix) const {
    d.runs(kOfBatches, [=, self = *this](const Subject& subject, Random& random) {
      const BatchWork& batch = *subject.batch;
      Value& labels = self.soft_labels(batch);
      const double share = draw_beta(self.alpha_, random);
      std::optional<double> kept;
      for (ValueColumn& column : batch.columns) {
        if (const Field* field = find_field(batch, column.name); field && field->follows_image())
          fail_argument("'{}' cannot be mixed; leave that column out", column.name);
        const bool stated = column[0].kind == Value::Kind::kImage;
        if (!stated && column.name != "image" && column.name != "_0") continue;
        const Value& images = column.stacked;
        if (images.shape.size() < 3 || images.shape.size() > 4)
          fail_argument("it needs '{}' to be images of one size, stacked", column.name);
        // An array that no transform has made an image lies as it was given.
        const bool planar = stated ? batch.planar : images.shape[3] > kMaxChannels;
        kept = mix(images, planar, share, random);
      }
      if (!kept) fail_argument("the batch has no images");
      blend_rows(labels, static_cast<float>(*kept));
    });
  }

 private:
  // Makes the labels rows of float32, and returns them.
  [[nodiscard]] Value& soft_labels(const BatchWork& batch) const {
    const char* usual = find_column(batch, "_1") != nullptr ? "_1" : "label";
    auto& [name, labels, list] = column_named(batch, label_.value_or(usual));
    if (labels.shape.size() == 2) {
      if (classes_ && *classes_ != labels.shape[1])
        fail_argument("num_classes is {}, but '{}' has {}", *classes_, name, labels.shape[1]);
      return labels = cast_numbers(labels, DType::kFloat32);
    }
    if (labels.shape.size() != 1 || !holds_integers(labels))
      fail_argument("'{}' must hold a class, or a weight for each class, in every row", name);
    const Field* field = find_field(batch, name);
    const int64_t classes = classes_.value_or(field != nullptr ? std::ssize(field->names) : 0);
    if (classes == 0) fail_argument("it needs num_classes, since '{}' has no class names", name);
    const Value numbers = cast_numbers(labels, DType::kInt64);
    labels = Value::allocate(Value::Kind::kArray, DType::kFloat32, {numbers.shape[0], classes});
    float* row = labels.writable<float>();
    for (const int64_t number : numbers.as<int64_t>()) {
      if (number < 0 || number >= classes)
        fail_data("'{}' has the class {}, but there are {}", name, number, classes);
      std::fill_n(row, classes, 0.0F);
      row[number] = 1;
      row += classes;
    }
    return labels;
  }

  double alpha_;
  std::optional<int64_t> classes_;
  std::optional<std::string> label_;
};

void mix_up(Declaration& d) {
  d.about(
      "Blends each image with the one before it in the batch, by a share from Beta(alpha, alpha). "
      "Labels become weights by class. `num_classes` is that of the column's names, and `label` "
      "the column \"label\", unless they are given.");
  Mixer(d).declare(d, [](const Value& images, bool /*planar*/, double share, Random /*random*/) {
    if (images.dtype == DType::kFloat64 ||
        !(is_float(images.dtype) || images.dtype == DType::kUint8 ||
          images.dtype == DType::kUint16))
      fail_argument("it cannot blend {}; put ToFloat in transform", name_of(images.dtype));
    blend_rows(images, static_cast<float>(share));
    return share;
  });
}

void cut_mix(Declaration& d) {
  d.about("As MixUp, but each image takes a rectangle of the one before it.");
  Mixer(d).declare(d, [](const Value& images, bool planar, double share, Random random) {
    const Canvas first = canvas_of(images, planar);
    const auto [width, height] = first.size;
    const double reach = std::sqrt(1 - share) / 2;
    const Size half{static_cast<int>(reach * width), static_cast<int>(reach * height)};
    const Box box = intersect({random.below(width) - half.width, random.below(height) - half.height,
                               2 * half.width, 2 * half.height},
                              {0, 0, width, height});
    if (box.empty()) return 1.0;
    pass_box_on(first, images.shape[0], box);
    return 1 - static_cast<double>(box.size().pixels()) / static_cast<double>(first.size.pixels());
  });
}

}  // namespace

Family mixing() { return {"Batches", {{"MixUp", mix_up}, {"CutMix", cut_mix}}}; }

}  // namespace headrace::transforms

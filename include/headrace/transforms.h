#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "headrace/image_plan.h"
#include "headrace/random.h"

namespace headrace {

// Immutable, and safe to call from many threads.
class Transform {
 public:
  virtual ~Transform() = default;

  [[nodiscard]] virtual std::string_view name() const = 0;
  // Whether it only makes pixels from pixels, the same way each time, so a cache may keep them.
  [[nodiscard]] virtual bool cacheable() const { return false; }
  // Draws its parameters and says what is to happen. Throws Error: kBadData if this image does not
  // suit it, kInvalidArgument if none would.
  virtual void plan(ImagePlan& image, Random& random) const = 0;
};

using TransformPtr = std::shared_ptr<const Transform>;
using TransformList = std::vector<TransformPtr>;

// Parameters and distributions are those of torchvision. Each function throws Error if a parameter
// is out of range. A list of values for the channels may also hold one value for all.
namespace transforms {

enum class PaddingMode : uint8_t { kConstant, kEdge, kReflect, kSymmetric };

struct RandomResizedCropOptions {
  std::array<double, 2> scale = {0.08, 1.0};
  std::array<double, 2> ratio = {3.0 / 4.0, 4.0 / 3.0};
  Interpolation interpolation = Interpolation::kBilinear;
};
TransformPtr random_resized_crop(Size size, const RandomResizedCropOptions& options = {});

TransformPtr resize(Size size, Interpolation interpolation = Interpolation::kBilinear);
// Keeps the aspect ratio: the shorter side becomes `shorter`, unless the longer one would then
// pass `max_size`. One of the two may be missing.
TransformPtr resize_shorter(std::optional<int> shorter, std::optional<int> max_size = {},
                            Interpolation interpolation = Interpolation::kBilinear);

// Pads a smaller image with zeros.
TransformPtr center_crop(Size size);

struct RandomCropOptions {
  Padding padding;
  bool pad_if_needed = false;
  std::vector<double> fill = {0.0};
  PaddingMode padding_mode = PaddingMode::kConstant;
};
TransformPtr random_crop(Size size, const RandomCropOptions& options = {});

TransformPtr random_horizontal_flip(double probability = 0.5);

// Fills a rectangle at a random place inside the image.
TransformPtr cutout(Size size, const std::vector<double>& fill = {0.0}, double probability = 1.0);

// `dtype` is kFloat32, kFloat16 or kBfloat16.
TransformPtr to_float(DType dtype = DType::kFloat32);
TransformPtr normalize(const std::vector<double>& mean, const std::vector<double>& deviation,
                       DType dtype = DType::kFloat32);

}  // namespace transforms
}  // namespace headrace

#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "headrace/transforms.h"

namespace headrace::transforms {

// Checks of parameters. Each throws Error with the transform's name in front.
void check_size(std::string_view transform, Size size);
void check_probability(std::string_view transform, double probability);

// A parameter that has one value, or one for each channel.
class PerChannel {
 public:
  PerChannel(std::string_view transform, std::string_view name, const std::vector<double>& values);

  // Throws Error if the values do not suit the image.
  [[nodiscard]] const Color& for_image(const ImagePlan& image) const;

 private:
  std::string_view name_;
  size_t count_;
  Color values_{};
};

enum class Cacheable : uint8_t { kNo, kYes };

// Makes a transform from a function with the parameters of Transform::plan.
template <class Plan>
TransformPtr make_transform(std::string_view name, Cacheable cacheable, Plan plan) {
  class Made final : public Transform {
   public:
    Made(std::string_view name, Cacheable cacheable, Plan plan)
        : name_(name), cacheable_(cacheable), plan_(std::move(plan)) {}
    [[nodiscard]] std::string_view name() const override { return name_; }
    [[nodiscard]] bool cacheable() const override { return cacheable_ == Cacheable::kYes; }
    void plan(ImagePlan& image, Random& random) const override { plan_(image, random); }

   private:
    std::string_view name_;
    Cacheable cacheable_;
    Plan plan_;
  };
  return std::make_shared<const Made>(name, cacheable, std::move(plan));
}

}  // namespace headrace::transforms

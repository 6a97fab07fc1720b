#include "transform/parameters.h"

#include <algorithm>
#include <cmath>

#include "base/fail.h"

namespace headrace::transforms {

void check_size(std::string_view transform, Size size) {
  if (size.width < 1 || size.height < 1 || size.pixels() > kMaxImagePixels) {
    fail_argument("{}: size must be positive and at most {} pixels, not ({}, {})", transform,
                  kMaxImagePixels, size.height, size.width);
  }
}

void check_probability(std::string_view transform, double probability) {
  if (!(probability >= 0 && probability <= 1)) {
    fail_argument("{}: p must be from 0 to 1, not {}", transform, probability);
  }
}

PerChannel::PerChannel(std::string_view transform, std::string_view name,
                       const std::vector<double>& values)
    : name_(name), count_(values.size()) {
  if (values.empty() || values.size() > values_.size() ||
      !std::ranges::all_of(values, [](double value) { return std::isfinite(value); })) {
    fail_argument("{}: {} must be one finite number, or one for each channel", transform, name);
  }
  values_.fill(values.front());
  std::ranges::copy(values, values_.begin());
}

const Color& PerChannel::for_image(const ImagePlan& image) const {
  if (count_ != 1 && std::cmp_not_equal(count_, image.channels())) {
    fail_argument("{} has {} values, but the image has {} channel{}", name_, count_,
                  image.channels(), image.channels() == 1 ? "" : "s");
  }
  return values_;
}

}  // namespace headrace::transforms

#include "transform/parameters.h"

namespace headrace::transforms {

TransformPtr random_horizontal_flip(double probability) {
  constexpr std::string_view kName = "RandomHorizontalFlip";
  check_probability(kName, probability);
  return make_transform(kName, Cacheable::kNo, [=](ImagePlan& image, Random& random) {
    if (random.chance(probability)) image.flip_horizontally();
  });
}

}  // namespace headrace::transforms

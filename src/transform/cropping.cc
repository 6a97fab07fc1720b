#include <algorithm>
#include <cmath>

#include "transform/types.h"

namespace headrace::transforms {
namespace {

BorderChoice any_border(Declaration& d) {
  const PerChannel fill = d("fill", types::per_channel(), 0);
  const PaddingMode mode = d("padding_mode", types::padding_mode(), "constant");
  return {fill, mask_fill(d), mode};
}

void center_crop(Declaration& d) {
  d.about("Crops the middle. A smaller image is padded with zeros.");
  const Size size = d("size", types::size());
  const double masks = mask_fill(d);
  d.plans(kMovesAlike, [=](ImagePlan& image, Random& /*random*/) {
    // Ties go to even, as in Python.
    const auto half = [](int spare) {
      return spare < 0 ? spare / 2 : static_cast<int>(std::nearbyint(spare / 2.0));
    };
    image.frame({half(image.size().width - size.width), half(image.size().height - size.height),
                 size.width, size.height},
                {.mask_fill = masks});
  });
}

void random_crop(Declaration& d) {
  d.about("Pads, then crops at a random place.");
  const Size size = d("size", types::size());
  const Padding padding =
      d("padding", types::optional(types::padding()), kNone).value_or(Padding{});
  const bool pad_if_needed = d("pad_if_needed", types::flag(), false);
  const BorderChoice border = any_border(d);
  d.plans(kMoves, [=](ImagePlan& image, Random& random) {
    const auto draw = [&](int before, int after, int side, int wanted) {
      const int lack = wanted - (before + side + after);
      if (lack <= 0) return random.below(1 - lack) - before;
      if (!pad_if_needed) {
        fail_data("the image of {} x {} is too small for a crop of {} x {} without pad_if_needed",
                  image.size().width, image.size().height, size.width, size.height);
      }
      return random.below(1 + lack) - before - lack;
    };
    const int y = draw(padding.top, padding.bottom, image.size().height, size.height);
    const int x = draw(padding.left, padding.right, image.size().width, size.width);
    image.frame({x, y, size.width, size.height}, border.for_image(image));
  });
}

void pad(Declaration& d) {
  d.about("Adds a border.");
  const Padding sides = d("padding", types::padding());
  const BorderChoice border = any_border(d);
  d.plans(kMovesAlike, [=](ImagePlan& image, Random& /*random*/) {
    image.frame({-sides.left, -sides.top, sides.left + image.size().width + sides.right,
                 sides.top + image.size().height + sides.bottom},
                border.for_image(image));
  });
}

void random_horizontal_flip(Declaration& d) {
  d.about("Mirrors left and right.");
  d.plans_by_chance(probability(d), kMoves,
                    [](ImagePlan& image, Random& /*random*/) { image.flip_horizontally(); });
}

void random_vertical_flip(Declaration& d) {
  d.about("Mirrors top and bottom.");
  d.plans_by_chance(probability(d), kMoves,
                    [](ImagePlan& image, Random& /*random*/) { image.flip_vertically(); });
}

}  // namespace

Family cropping() {
  return {"Crops, padding and flips",
          {{"CenterCrop", center_crop},
           {"RandomCrop", random_crop},
           {"Pad", pad},
           {"RandomHorizontalFlip", random_horizontal_flip},
           {"RandomVerticalFlip", random_vertical_flip}}};
}

}  // namespace headrace::transforms

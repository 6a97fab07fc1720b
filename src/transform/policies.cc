#include <cmath>
#include <numbers>

#include "transform/adjustments.h"
#include "transform/policy_tables.h"
#include "transform/types.h"

namespace headrace::transforms {
namespace {

// What the operations do at the highest magnitude.
struct Reach {
  double shear;
  double shift_share;
  double shift_pixels;
  double degrees;
  double factor;
  int lost_bits;
};
constexpr Reach kUsualReach = {0.3, 150.0 / 331, 0, 30, 0.9, 4};
constexpr Reach kWideReach = {0.99, 0, 32, 135, 0.99, 6};

class Operator {
 public:
  // Declares the last three parameters of each policy.
  Operator(Declaration& d, const Reach& reach)
      : reach_(reach),
        interpolation_(d("interpolation", types::interpolation(), "nearest")),
        border_{d("fill", types::optional(types::per_channel()), kNone).value_or(PerChannel{}),
                mask_fill(d)} {}

  // `strength` is from 0 to 1.
  void apply(ImagePlan& image, policy::Operation operation, double strength, Random& random) const {
    const double signed_strength = random.chance(0.5) ? -strength : strength;
    const double factor = 1 + signed_strength * reach_.factor;
    const double shear = std::atan(signed_strength * reach_.shear) * 180 / std::numbers::pi;
    const auto shift = [&](int side) {
      const double pixels = signed_strength * (reach_.shift_share * side + reach_.shift_pixels);
      return static_cast<double>(std::trunc(static_cast<float>(pixels)));
    };
    const auto move = [&](const Affine& affine) {
      apply_affine(image, affine, interpolation_, border_.for_image(image));
    };
    switch (operation) {
      case policy::kIdentity:
        return;
      case policy::kShearX:
        return move({.shear = {shear, 0}, .center = Point{}});
      case policy::kShearY:
        return move({.shear = {0, shear}, .center = Point{}});
      case policy::kTranslateX:
        return move({.translation = {shift(image.size().width), 0}});
      case policy::kTranslateY:
        return move({.translation = {0, shift(image.size().height)}});
      case policy::kRotate:
        return move({.angle = signed_strength * reach_.degrees});
      case policy::kBrightness:
        return adjust_brightness(image, factor);
      case policy::kSaturation:
        return adjust_saturation(image, factor);
      case policy::kContrast:
        return adjust_contrast(image, factor);
      case policy::kSharpness:
        return adjust_sharpness(image, factor);
      case policy::kPosterize:
        return posterize(image, static_cast<int>(std::nearbyint(8 - strength * reach_.lost_bits)));
      case policy::kSolarize:
        return solarize(image, 255 * (1 - strength));
      case policy::kAutocontrast:
        return autocontrast(image);
      case policy::kEqualize:
        return equalize(image);
      case policy::kInvert:
        return invert(image);
    }
  }

  // Declares a transform that draws its operations with `draw`.
  template <class Draw>
  void declare(Declaration& d, Draw draw) const {
    d.runs(kMoves, [=, self = *this](const Subject& subject, Random& random) {
      for (int i = 0; subject.rehearsal && i <= policy::kInvert; ++i) {
        ImagePlan trial = *subject.image;
        Random spare(0);
        self.apply(trial, static_cast<policy::Operation>(i), 1, spare);
      }
      draw(random, [&](policy::Operation operation, double strength) {
        self.apply(*subject.image, operation, strength, random);
      });
    });
  }

 private:
  Reach reach_;
  Interpolation interpolation_;
  BorderChoice border_;
};

policy::Operation any_operation(Random& random) {
  return static_cast<policy::Operation>(random.below<int>(policy::kInvert));
}

int magnitude_bins(Declaration& d) {
  return static_cast<int>(d("num_magnitude_bins", types::integer(2), 31));
}

void rand_augment(Declaration& d) {
  d.about("Applies `num_ops` of 14 operations, chosen at random, at one `magnitude`.");
  const int64_t count = d("num_ops", types::integer(0, 100), 2);
  const auto magnitude = static_cast<double>(d("magnitude", types::integer(0), 9));
  const int bins = magnitude_bins(d);
  d.require(magnitude < bins, "magnitude must be less than num_magnitude_bins");
  Operator(d, kUsualReach).declare(d, [=](Random& random, const auto& apply) {
    for (int64_t i = 0; i < count; ++i) apply(any_operation(random), magnitude / (bins - 1));
  });
}

void trivial_augment_wide(Declaration& d) {
  d.about("Applies one of 14 operations, at a random magnitude.");
  const int bins = magnitude_bins(d);
  Operator(d, kWideReach).declare(d, [=](Random& random, const auto& apply) {
    const policy::Operation operation = any_operation(random);
    apply(operation, random.below(bins) / (bins - 1.0));
  });
}

void auto_augment(Declaration& d) {
  d.about("Applies one of the 25 pairs of operations that were found for a data set.");
  const int chosen = d("policy", types::choice({"imagenet", "cifar10", "svhn"}), "imagenet");
  const policy::Pairs steps =
      std::array{policy::kImageNet, policy::kCifar10, policy::kSvhn}[chosen];
  Operator(d, kUsualReach).declare(d, [=](Random& random, const auto& apply) {
    for (const policy::Step& step :
         std::span(steps).subspan(2 * random.below(steps.size() / 2), 2)) {
      if (random.below(10) < step.tenths) apply(step.operation, step.magnitude / 9.0);
    }
  });
}

}  // namespace

Family policies() {
  return {"Policies",
          {{"RandAugment", rand_augment},
           {"TrivialAugmentWide", trivial_augment_wide},
           {"AutoAugment", auto_augment}}};
}

}  // namespace headrace::transforms

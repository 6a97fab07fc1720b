#pragma once

#include <optional>

#include "headrace/image_plan.h"

// Single steps with their parameters fixed, as torchvision's functions define them. Transforms and
// policies draw the parameters.
namespace headrace::transforms {

void adjust_brightness(ImagePlan& image, double factor);
void adjust_contrast(ImagePlan& image, double factor);
void adjust_saturation(ImagePlan& image, double factor);
void adjust_hue(ImagePlan& image, double turn);
void adjust_sharpness(ImagePlan& image, double factor);
void autocontrast(ImagePlan& image);
void equalize(ImagePlan& image);
void invert(ImagePlan& image);
void posterize(ImagePlan& image, int bits);
// `threshold` is a level of 8 bits.
void solarize(ImagePlan& image, double threshold);
void to_gray(ImagePlan& image, int channels);

// Angles are in degrees, and clockwise.
struct Affine {
  double angle = 0;
  Point translation = {};
  double scale = 1;
  Point shear = {};
  std::optional<Point> center = {};  // Unset for the middle.
  bool expand = false;               // Whether the result grows to hold the whole image.
};
void apply_affine(ImagePlan& image, const Affine& affine, Interpolation interpolation,
                  const Border& border);

}  // namespace headrace::transforms

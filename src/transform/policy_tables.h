#pragma once

#include <array>
#include <cstdint>

namespace headrace::transforms::policy {

// RandAugment and TrivialAugmentWide choose among those before kInvert.
enum Operation : uint8_t {
  kIdentity,
  kShearX,
  kShearY,
  kTranslateX,
  kTranslateY,
  kRotate,
  kBrightness,
  kSaturation,
  kContrast,
  kSharpness,
  kPosterize,
  kSolarize,
  kAutocontrast,
  kEqualize,
  kInvert,
};

struct Step {
  Operation operation;
  uint8_t tenths;         // Its probability.
  uint8_t magnitude = 0;  // From 0 to 9.
};

// The policies that Cubuk et al. found ("AutoAugment", 2019): 25 pairs of steps each.
using Pairs = std::array<Step, 50>;

// clang-format off
inline constexpr Pairs kImageNet = {{
    {kPosterize, 4, 8}, {kRotate, 6, 9},
    {kSolarize, 6, 5}, {kAutocontrast, 6},
    {kEqualize, 8}, {kEqualize, 6},
    {kPosterize, 6, 7}, {kPosterize, 6, 6},
    {kEqualize, 4}, {kSolarize, 2, 4},
    {kEqualize, 4}, {kRotate, 8, 8},
    {kSolarize, 6, 3}, {kEqualize, 6},
    {kPosterize, 8, 5}, {kEqualize, 10},
    {kRotate, 2, 3}, {kSolarize, 6, 8},
    {kEqualize, 6}, {kPosterize, 4, 6},
    {kRotate, 8, 8}, {kSaturation, 4, 0},
    {kRotate, 4, 9}, {kEqualize, 6},
    {kEqualize, 0}, {kEqualize, 8},
    {kInvert, 6}, {kEqualize, 10},
    {kSaturation, 6, 4}, {kContrast, 10, 8},
    {kRotate, 8, 8}, {kSaturation, 10, 2},
    {kSaturation, 8, 8}, {kSolarize, 8, 7},
    {kSharpness, 4, 7}, {kInvert, 6},
    {kShearX, 6, 5}, {kEqualize, 10},
    {kSaturation, 4, 0}, {kEqualize, 6},
    {kEqualize, 4}, {kSolarize, 2, 4},
    {kSolarize, 6, 5}, {kAutocontrast, 6},
    {kInvert, 6}, {kEqualize, 10},
    {kSaturation, 6, 4}, {kContrast, 10, 8},
    {kEqualize, 8}, {kEqualize, 6}}};

inline constexpr Pairs kCifar10 = {{
    {kInvert, 1}, {kContrast, 2, 6},
    {kRotate, 7, 2}, {kTranslateX, 3, 9},
    {kSharpness, 8, 1}, {kSharpness, 9, 3},
    {kShearY, 5, 8}, {kTranslateY, 7, 9},
    {kAutocontrast, 5}, {kEqualize, 9},
    {kShearY, 2, 7}, {kPosterize, 3, 7},
    {kSaturation, 4, 3}, {kBrightness, 6, 7},
    {kSharpness, 3, 9}, {kBrightness, 7, 9},
    {kEqualize, 6}, {kEqualize, 5},
    {kContrast, 6, 7}, {kSharpness, 6, 5},
    {kSaturation, 7, 7}, {kTranslateX, 5, 8},
    {kEqualize, 3}, {kAutocontrast, 4},
    {kTranslateY, 4, 3}, {kSharpness, 2, 6},
    {kBrightness, 9, 6}, {kSaturation, 2, 8},
    {kSolarize, 5, 2}, {kInvert, 0},
    {kEqualize, 2}, {kAutocontrast, 6},
    {kEqualize, 2}, {kEqualize, 6},
    {kSaturation, 9, 9}, {kEqualize, 6},
    {kAutocontrast, 8}, {kSolarize, 2, 8},
    {kBrightness, 1, 3}, {kSaturation, 7, 0},
    {kSolarize, 4, 5}, {kAutocontrast, 9},
    {kTranslateY, 9, 9}, {kTranslateY, 7, 9},
    {kAutocontrast, 9}, {kSolarize, 8, 3},
    {kEqualize, 8}, {kInvert, 1},
    {kTranslateY, 7, 9}, {kAutocontrast, 9}}};

inline constexpr Pairs kSvhn = {{
    {kShearX, 9, 4}, {kInvert, 2},
    {kShearY, 9, 8}, {kInvert, 7},
    {kEqualize, 6}, {kSolarize, 6, 6},
    {kInvert, 9}, {kEqualize, 6},
    {kEqualize, 6}, {kRotate, 9, 3},
    {kShearX, 9, 4}, {kAutocontrast, 8},
    {kShearY, 9, 8}, {kInvert, 4},
    {kShearY, 9, 5}, {kSolarize, 2, 6},
    {kInvert, 9}, {kAutocontrast, 8},
    {kEqualize, 6}, {kRotate, 9, 3},
    {kShearX, 9, 4}, {kSolarize, 3, 3},
    {kShearY, 8, 8}, {kInvert, 7},
    {kEqualize, 9}, {kTranslateY, 6, 6},
    {kInvert, 9}, {kEqualize, 6},
    {kContrast, 3, 3}, {kRotate, 8, 4},
    {kInvert, 8}, {kTranslateY, 0, 2},
    {kShearY, 7, 6}, {kSolarize, 4, 8},
    {kInvert, 6}, {kRotate, 8, 4},
    {kShearY, 3, 7}, {kTranslateX, 9, 3},
    {kShearX, 1, 6}, {kInvert, 6},
    {kSolarize, 7, 2}, {kTranslateY, 6, 7},
    {kShearY, 8, 4}, {kInvert, 8},
    {kShearX, 7, 9}, {kTranslateY, 8, 3},
    {kShearY, 8, 5}, {kAutocontrast, 7},
    {kShearX, 7, 2}, {kInvert, 1}}};
// clang-format on

}  // namespace headrace::transforms::policy

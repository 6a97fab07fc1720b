#pragma once

#include <array>
#include <cstdint>

#include "headrace/image.h"

namespace headrace {

enum class Interpolation : uint8_t { kNearest, kBilinear, kBicubic };
enum class PaddingMode : uint8_t { kConstant, kEdge, kReflect, kSymmetric };

// The index inside [0, size) whose pixel is shown at `index`. The mode is not kConstant.
int fold(int index, int size, PaddingMode mode);

// Pixel (0, 0) covers the square from (0, 0) to (1, 1).
struct Point {
  double x = 0;
  double y = 0;
};

// A map of the plane that keeps lines straight: 3 x 3, row by row.
struct Homography {
  std::array<double, 9> entries = {1, 0, 0, 0, 1, 0, 0, 0, 1};

  static Homography translation(double x, double y) { return {{1, 0, x, 0, 1, y, 0, 0, 1}}; }

  [[nodiscard]] bool affine() const {
    return entries[6] == 0 && entries[7] == 0 && entries[8] == 1;
  }
  [[nodiscard]] Point operator()(Point point) const;
  // First `other`, then this.
  [[nodiscard]] Homography operator*(const Homography& other) const;
  // Its entries are not finite if there is none.
  [[nodiscard]] Homography inverse() const;
};

// The box around an object.
struct Corners {
  float left = 0;
  float top = 0;
  float right = 0;
  float bottom = 0;

  [[nodiscard]] bool empty() const { return !(right > left && bottom > top); }
  [[nodiscard]] float area() const { return (right - left) * (bottom - top); }
  [[nodiscard]] bool centered_in(const Box& box) const;
};

// One change to the geometry of an image, for its boxes, masks and keypoints to follow.
struct Move {
  enum class Kind : uint8_t {
    kFrame,  // To `box`, which may reach outside the image.
    kResize,
    kFlipX,
    kFlipY,
    kWarp,          // By `map`.
    kKeepCentered,  // Drops the objects whose middle is not in `box`.
    kKeepLarge,     // Drops those below `least_side` or `least_area`.
  };

  Kind kind = Kind::kFrame;
  Size before = {};
  Size after = {};
  Box box = {};
  Homography map = {};
  PaddingMode mode = PaddingMode::kConstant;
  double mask_fill = 0;
  float least_side = 0;
  float least_area = 0;

  [[nodiscard]] Point operator()(Point point) const;
  // The result is clipped to the image. An empty box stays empty.
  [[nodiscard]] Corners operator()(const Corners& corners) const;
};

}  // namespace headrace

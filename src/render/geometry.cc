#include "headrace/geometry.h"

#include <algorithm>

namespace headrace {

int fold(int index, int size, PaddingMode mode) {
  if (index >= 0 && index < size) return index;
  if (mode == PaddingMode::kEdge || size == 1) return std::clamp(index, 0, size - 1);
  const int repeats_edge = mode == PaddingMode::kSymmetric ? 1 : 0;
  const int period = 2 * (size - 1 + repeats_edge);
  const int phase = (index % period + period) % period;
  return phase < size ? phase : period - repeats_edge - phase;
}

Point Homography::operator()(Point point) const {
  const auto row = [&](int i) {
    return entries[3 * i] * point.x + entries[3 * i + 1] * point.y + entries[3 * i + 2];
  };
  return {row(0) / row(2), row(1) / row(2)};
}

Homography Homography::operator*(const Homography& other) const {
  Homography product{{}};
  for (int i = 0; i < 9; ++i) {
    for (int k = 0; k < 3; ++k)
      product.entries[i] += entries[i / 3 * 3 + k] * other.entries[3 * k + i % 3];
  }
  return product;
}

Homography Homography::inverse() const {
  const auto at = [&](int row, int column) { return entries[row % 3 * 3 + column % 3]; };
  const auto cofactor = [&](int row, int column) {
    return at(row + 1, column + 1) * at(row + 2, column + 2) -
           at(row + 1, column + 2) * at(row + 2, column + 1);
  };
  // Any multiple is the same map, and this one leaves an affine map with a last entry of 1.
  Homography result;
  for (int i = 0; i < 9; ++i) result.entries[i] = cofactor(i % 3, i / 3) / cofactor(2, 2);
  return result;
}

bool Corners::centered_in(const Box& box) const {
  const double x = (left + right) / 2;
  const double y = (top + bottom) / 2;
  return box.x < x && x < box.right() && box.y < y && y < box.bottom();
}

Point Move::operator()(Point point) const {
  switch (kind) {
    case Kind::kFrame:
      return {point.x - box.x, point.y - box.y};
    case Kind::kResize:
      return {point.x * after.width / before.width, point.y * after.height / before.height};
    case Kind::kFlipX:
      return {before.width - point.x, point.y};
    case Kind::kFlipY:
      return {point.x, before.height - point.y};
    case Kind::kWarp:
      return map(point);
    default:
      return point;
  }
}

Corners Move::operator()(const Corners& corners) const {
  const auto [left, top, right, bottom] = corners;
  const bool small =
      std::min(right - left, bottom - top) < least_side || corners.area() < least_area;
  if (corners.empty() || small || (kind == Kind::kKeepCentered && !corners.centered_in(box)))
    return {};
  const Move& move = *this;
  const std::array points = {move(Point{left, top}), move(Point{right, top}),
                             move(Point{left, bottom}), move(Point{right, bottom})};
  const auto [leftmost, rightmost] = std::ranges::minmax(points, {}, &Point::x);
  const auto [topmost, lowest] = std::ranges::minmax(points, {}, &Point::y);
  const auto clip = [](double value, int side) {
    return static_cast<float>(std::clamp<double>(value, 0, side));
  };
  return {clip(leftmost.x, after.width), clip(topmost.y, after.height),
          clip(rightmost.x, after.width), clip(lowest.y, after.height)};
}

}  // namespace headrace

#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

namespace headrace {

// An image with more pixels than this is refused from its header alone.
inline constexpr int64_t kMaxImagePixels = int64_t{1} << 28;
inline constexpr int kMaxChannels = 4;

struct Size {
  int width = 0;
  int height = 0;

  [[nodiscard]] int64_t pixels() const { return int64_t{width} * height; }
  [[nodiscard]] Size transposed() const { return {height, width}; }
  bool operator==(const Size&) const = default;
};

// Throws Error (kBadData) unless an image of this size has between 1 and kMaxImagePixels pixels.
Size checked_image_size(int64_t width, int64_t height);

struct Box {
  int x = 0;
  int y = 0;
  int width = 0;
  int height = 0;

  [[nodiscard]] int right() const { return x + width; }
  [[nodiscard]] int bottom() const { return y + height; }
  [[nodiscard]] Size size() const { return {width, height}; }
  [[nodiscard]] bool empty() const { return width <= 0 || height <= 0; }
  bool operator==(const Box&) const = default;
};

// It is empty if they do not meet.
inline Box intersect(const Box& a, const Box& b) {
  const int x = std::max(a.x, b.x);
  const int y = std::max(a.y, b.y);
  return {x, y, std::min(a.right(), b.right()) - x, std::min(a.bottom(), b.bottom()) - y};
}

// The smallest box that holds both. An empty one does not count.
inline Box unite(const Box& a, const Box& b) {
  if (a.empty() || b.empty()) return a.empty() ? b : a;
  const int x = std::min(a.x, b.x);
  const int y = std::min(a.y, b.y);
  return {x, y, std::max(a.right(), b.right()) - x, std::max(a.bottom(), b.bottom()) - y};
}

// What turns a stored image upright: first the transposition, then the mirrors.
struct Orientation {
  bool transpose = false;
  bool mirror_x = false;
  bool mirror_y = false;

  // From the value of the EXIF tag. One that is not from 1 to 8 leaves the image as stored.
  static Orientation from_exif(uint32_t tag);
  bool operator==(const Orientation&) const = default;
};

struct ImageHeader {
  Size size;         // As stored, before `orientation`.
  int channels = 0;  // 1 for gray, 3 for RGB.
  Orientation orientation;
};

// One row of an image, a plane for each channel.
using PlaneRow = std::array<uint8_t*, kMaxChannels>;

inline PlaneRow advanced(PlaneRow row, size_t bytes) {
  for (uint8_t*& plane : row) plane = plane == nullptr ? nullptr : plane + bytes;
  return row;
}

// Yields a region of an image from top to bottom, so that a large image never has to be whole
// in memory.
class RowReader {
 public:
  // A reader may overwrite this many bytes before and after each plane of a row.
  static constexpr int kSlack = 128;

  virtual ~RowReader() = default;

  // Starts on `region`, which is not empty and lies inside the image as stored.
  virtual void start(const Box& region) = 0;
  // Writes the next of the region's rows.
  virtual void read_row(const PlaneRow& row) = 0;
  // Writes the next `count` rows, each `stride` bytes after the one before.
  virtual void read_rows(PlaneRow row, size_t stride, int count) {
    for (int i = 0; i < count; ++i, row = advanced(row, stride)) read_row(row);
  }
};

// A reader, and the planes that it writes.
struct Rows {
  RowReader* reader = nullptr;
  int planes = 0;
};

}  // namespace headrace

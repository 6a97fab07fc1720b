#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <optional>
#include <variant>

#include "headrace/geometry.h"

namespace headrace {

// A value for each channel.
using Color = std::array<double, kMaxChannels>;

// What an ImagePlan can do to pixels, beside picking and resizing them. All values are in levels
// of 8 bits.
namespace effects {

using Levels = std::array<uint8_t, 256>;

constexpr Levels same_levels() {
  Levels levels{};
  std::iota(levels.begin(), levels.end(), 0);
  return levels;
}

// Clamps what `map` makes of each level, as a float, and rounds it down.
template <class Map>
Levels levels_from(const Map& map) {
  Levels levels{};
  for (int level = 0; level < 256; ++level)
    levels[level] = std::clamp(static_cast<int>(map(static_cast<float>(level))), 0, 255);
  return levels;
}

// The first seven make each pixel from itself alone.

struct Table {
  // Inverts the levels from `inverted_from` up, and then keeps some bits.
  struct Bitwise {
    uint8_t kept;
    std::optional<uint8_t> inverted_from;
  };

  Levels levels = same_levels();
  int merged = 1;                       // How many tables it stands for.
  std::optional<Bitwise> bitwise = {};  // A quicker way to the same levels.
};
// Moves each pixel away from its gray.
struct Saturate {
  float factor;
};
struct Hue {
  float turn;  // From -0.5 to 0.5.
};
// Three channels become one, as in Pillow's convert("L"), and one becomes three.
struct Gray {};
struct Spread {};
struct Permute {
  std::array<uint8_t, kMaxChannels> from;
};
// Gaussian. It depends on the key and on the pixel's place.
struct Noise {
  float mean;
  float deviation;
  bool clip;  // Or else sums wrap.
  uint64_t key;
};

// A table that follows from the whole image.
struct Stretch {
  enum class Kind : uint8_t { kContrast, kAutocontrast, kEqualize };
  Kind kind;
  float factor = 1;  // Of the contrast.
  Table then = {.merged = 0};
};
// Gaussian, with the image reflected at its edges.
struct Blur {
  Size radius;
  double sigma;
};
// Moves each pixel away from a smoothed one. The edges stay.
struct Sharpen {
  float factor;
};
struct Warp {
  Homography to_source;
  Size size;
  Interpolation interpolation;
  Color fill;
};
// Crops a box that reaches outside the image, and fills the outside from the inside.
struct Fold {
  Box box;
  PaddingMode mode;
};

// Of Saturate, Sharpen and Stretch.
inline constexpr double kMaxFactor = 60;
// Up to here, a float places a pixel finely enough.
inline constexpr int kMaxWarpSide = 1 << 15;

}  // namespace effects

using Effect = std::variant<effects::Table, effects::Saturate, effects::Hue, effects::Gray,
                            effects::Spread, effects::Permute, effects::Noise, effects::Stretch,
                            effects::Blur, effects::Sharpen, effects::Warp, effects::Fold>;

inline bool is_pointwise(const Effect& effect) { return effect.index() < 7; }

// Those that an effect leaves of `channels`.
inline int channels_after(const Effect& effect, int channels) {
  if (std::holds_alternative<effects::Gray>(effect)) return 1;
  return std::holds_alternative<effects::Spread>(effect) ? 3 : channels;
}

}  // namespace headrace

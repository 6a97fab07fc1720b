#pragma once

#include <array>
#include <vector>

#include "transform/declaration.h"

namespace headrace::transforms {

struct Interval {
  double low = 0;
  double high = 0;

  double draw(Random& random) const { return random.uniform(low, high); }
};

// A parameter that has one value, or one for each channel.
struct PerChannel {
  Color values = {};
  size_t count = 1;

  // Throws Error if the values do not suit the image.
  [[nodiscard]] const Color& for_image(const ImagePlan& image, std::string_view name) const;
};

// `fill`, `mask_fill` and `padding_mode`.
struct BorderChoice {
  PerChannel fill;
  double mask_fill = 0;
  PaddingMode mode = PaddingMode::kConstant;

  [[nodiscard]] Border for_image(const ImagePlan& image) const {
    return {fill.for_image(image, "fill"), mask_fill, mode};
  }
};

struct Padding {
  int left = 0;
  int top = 0;
  int right = 0;
  int bottom = 0;
};

// The types of parameters.
namespace types {

inline constexpr double kHuge = 1e9;
inline constexpr int64_t kLongest = 1 << 20;

struct Limits {
  double low = -kHuge;
  double high = kHuge;
  bool above = false;  // Whether `low` itself is out.
};
inline constexpr Limits kPositive = {0, kHuge, true};
inline constexpr Limits kShare = {0, 1};

Type<bool> flag();
Type<std::string> text();
Type<double> number(Limits limits = {});
Type<int64_t> integer(int64_t low, int64_t high = kLongest);
Type<int> choice(std::vector<std::string> names);

Type<Interval> interval(Limits limits);
// The same, or one number that stands for both ends.
Type<Interval> number_or_interval(Limits limits);
// The same, or how far the ends lie from `middle`, short of the limits.
Type<Interval> spread(double middle, Limits limits);
Type<Point> pair(Limits limits = {});

Type<Size> size();
Type<Padding> padding();
Type<PerChannel> per_channel();
Type<Interpolation> interpolation();
Type<PaddingMode> padding_mode();
Type<DType> float_dtype();
Type<bool> antialias();

// Takes None too.
template <class T>
Type<std::optional<T>> optional(const Type<T>& type) {
  return {type.annotation + " | None", type.takes + ", or None", std::nullopt,
          [read = type.read](const Argument& argument) -> std::optional<std::optional<T>> {
            std::optional<T> value = read(argument);
            if (!value && argument.value.index() != 0) return std::nullopt;
            return std::optional<std::optional<T>>(std::in_place, std::move(value));
          }};
}

// The items of a list, or else the argument alone.
std::span<const Argument> items_in(const Argument& argument);

// Takes one item for a list of one, too.
template <class T>
Type<std::vector<T>> list(const Type<T>& type) {
  return {fmt::format("{0} | Sequence[{0}]", type.annotation),
          type.takes + ", or a list of such",
          {},
          [read = type.read](const Argument& argument) -> std::optional<std::vector<T>> {
            std::vector<T> values;
            for (const Argument& item : items_in(argument)) {
              std::optional<T> value = read(item);
              if (!value) return std::nullopt;
              values.push_back(*std::move(value));
            }
            return values;
          }};
}

// Takes what `type` takes, and then what `convert` accepts of that.
template <class From, class To, class Convert>
Type<To> narrowed(const Type<From>& type, std::string takes, To example, const Convert& convert) {
  return {type.annotation, std::move(takes), std::move(example),
          [read = type.read, convert](const Argument& argument) -> std::optional<To> {
            const std::optional<From> value = read(argument);
            return value ? convert(*value) : std::optional<To>();
          }};
}

}  // namespace types

// Parameters that many transforms have.
inline double probability(Declaration& d, double fallback = 0.5) {
  return d("p", types::number(types::kShare), fallback);
}
inline double mask_fill(Declaration& d) { return d("mask_fill", types::number(), 0); }

}  // namespace headrace::transforms

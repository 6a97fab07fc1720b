#include "transform/types.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"

namespace headrace::transforms {

const Color& PerChannel::for_image(const ImagePlan& image, std::string_view name) const {
  if (count != 1 && std::cmp_not_equal(count, image.channels())) {
    fail_argument("{} has {} values, but the image has {} channel{}", name, count, image.channels(),
                  image.channels() == 1 ? "" : "s");
  }
  return values;
}

namespace types {
namespace {

using Numbers = std::vector<double>;
using Integers = std::vector<int64_t>;

template <class T>
std::optional<T> exactly(const Argument& argument) {
  const T* value = std::get_if<T>(&argument.value);
  return value != nullptr ? std::optional(*value) : std::nullopt;
}

template <class T>
std::optional<T> provided(bool holds, T value) {
  return holds ? std::optional(std::move(value)) : std::nullopt;
}

// With a space in front.
std::string in_words(Limits limits) {
  if (limits.high < kHuge)
    return fmt::format(" {} {} to {}", limits.above ? "above" : "from", limits.low, limits.high);
  if (limits.low == -kHuge) return "";
  return fmt::format(" {} {}", limits.above ? "above" : "of at least", limits.low);
}

Type<Interval> ends(Limits limits, std::string takes, size_t fewest) {
  return narrowed(list(number(limits)), std::move(takes), Interval{1, 1}, [=](const Numbers& all) {
    if (all.size() < fewest || all.size() > 2) return std::optional<Interval>();
    return provided(all.front() <= all.back(), Interval{all.front(), all.back()});
  });
}

}  // namespace

std::span<const Argument> items_in(const Argument& argument) {
  const auto* items = std::get_if<Argument::List>(&argument.value);
  return items != nullptr ? std::span(*items) : std::span(&argument, 1);
}

Type<bool> flag() { return {"bool", "True or False", false, &exactly<bool>}; }
Type<std::string> text() { return {"str", "a name", {}, &exactly<std::string>}; }

Type<double> number(Limits limits) {
  return {"float", "a number" + in_words(limits), 1, [=](const Argument& argument) {
            const std::optional<int64_t> whole = exactly<int64_t>(argument);
            const double value =
                whole ? static_cast<double>(*whole) : exactly<double>(argument).value_or(NAN);
            const bool high_enough = limits.above ? value > limits.low : value >= limits.low;
            return provided(high_enough && value <= limits.high, value);
          }};
}

Type<int64_t> integer(int64_t low, int64_t high) {
  return {"int", fmt::format("an integer from {} to {}", low, high), low,
          [=](const Argument& argument) {
            const int64_t value = exactly<int64_t>(argument).value_or(low - 1);
            return provided(value >= low && value <= high, value);
          }};
}

Type<int> choice(std::vector<std::string> names) {
  const std::string takes = fmt::format("one of \"{}\"", fmt::join(names, "\", \""));
  return narrowed(text(), takes, 0, [names = std::move(names)](const std::string& name) {
    const auto found = std::ranges::find(names, lower_case(name));
    return provided(found != names.end(), static_cast<int>(found - names.begin()));
  });
}

Type<Interval> interval(Limits limits) {
  Type<Interval> type = ends(limits, "(lowest, highest)" + in_words(limits), 2);
  type.annotation = "Sequence[float]";
  return type;
}

Type<Interval> number_or_interval(Limits limits) {
  return ends(limits, "a number or (lowest, highest)" + in_words(limits), 1);
}

Type<Interval> spread(double middle, Limits limits) {
  const std::string takes =
      fmt::format("the most to stray from {}, or (lowest, highest){}", middle, in_words(limits));
  Type<Interval> type = ends(limits, takes, 2);
  type.read = [=, read = type.read](const Argument& argument) {
    const std::optional<double> reach = number({0, limits.high - middle}).read(argument);
    return reach ? Interval{std::max(middle - *reach, limits.low), middle + *reach}
                 : read(argument);
  };
  return type;
}

Type<Point> pair(Limits limits) {
  Type<Point> type =
      narrowed(list(number(limits)), "(x, y)" + in_words(limits), Point{}, [](const Numbers& all) {
        return all.size() == 2 ? std::optional(Point{all[0], all[1]}) : std::nullopt;
      });
  type.annotation = "Sequence[float]";
  return type;
}

Type<Size> size() {
  const std::string takes =
      fmt::format("a side or (height, width), of 1 to {} pixels in all", kMaxImagePixels);
  return narrowed(list(integer(1, kMaxImagePixels)), takes, Size{1, 1}, [](const Integers& all) {
    if (all.empty() || all.size() > 2) return std::optional<Size>();
    const Size given{static_cast<int>(all.back()), static_cast<int>(all.front())};
    return provided(given.pixels() <= kMaxImagePixels, given);
  });
}

Type<Padding> padding() {
  const std::string takes = fmt::format(
      "pixels from 0 to {}: for all sides, (left and right, top and bottom) or (left, top, right, "
      "bottom)",
      kLongest);
  return narrowed(list(integer(0)), takes, Padding{}, [](const Integers& all) {
    if (all.empty() || 4 % all.size() != 0) return std::optional<Padding>();
    const auto side = [&](size_t i) { return static_cast<int>(all[i % all.size()]); };
    return std::optional(Padding{side(0), side(1), side(2), side(3)});
  });
}

Type<PerChannel> per_channel() {
  return narrowed(list(number()), "a number, or one for each channel", PerChannel{{1, 1, 1, 1}},
                  [](const Numbers& all) -> std::optional<PerChannel> {
                    if (all.empty() || all.size() > kMaxChannels) return std::nullopt;
                    PerChannel result{.count = all.size()};
                    result.values.fill(all.front());
                    std::ranges::copy(all, result.values.begin());
                    return result;
                  });
}

Type<Interpolation> interpolation() {
  const Type<int> names = choice({"nearest", "bilinear", "bicubic"});
  return {"Any", names.takes, {}, [=](const Argument& argument) -> std::optional<Interpolation> {
            std::optional<int> index = names.read(argument);
            // Ours is what torchvision calls exact. The numbers are Pillow's.
            if (choice({"nearest_exact", "nearest-exact"}).read(argument)) index = 0;
            if (const int64_t code = integer(0, 3).read(argument).value_or(1); code != 1)
              index = std::max(static_cast<int>(code) - 1, 0);
            return index ? std::optional(static_cast<Interpolation>(*index)) : std::nullopt;
          }};
}

Type<PaddingMode> padding_mode() {
  const Type<int> names = choice({"constant", "edge", "reflect", "symmetric"});
  return narrowed(names, names.takes, PaddingMode{},
                  [](int index) { return std::optional(static_cast<PaddingMode>(index)); });
}

Type<DType> float_dtype() {
  const Type<int> names = choice({"float32", "float16", "bfloat16"});
  Type<DType> type = narrowed(names, names.takes, DType::kFloat32, [](int index) {
    return std::optional(std::array{DType::kFloat32, DType::kFloat16, DType::kBfloat16}[index]);
  });
  type.annotation = "Any";
  return type;
}

Type<bool> antialias() {
  return narrowed(optional(flag()), "True, since resizing always antialiases", true,
                  [](std::optional<bool> given) { return provided(given != false, true); });
}

}  // namespace types
}  // namespace headrace::transforms

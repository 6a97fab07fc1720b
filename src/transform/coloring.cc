#include "transform/adjustments.h"
#include "transform/types.h"

namespace headrace::transforms {
namespace {

// The four adjustments of ColorJitter, in the order of its parameters.
struct Jitter {
  const char* name;
  void (*adjust)(ImagePlan&, double);
  double neutral;
  types::Limits limits;
};
constexpr std::array<Jitter, 4> kJitters = {
    {{"brightness", adjust_brightness, 1, {0, effects::kMaxFactor}},
     {"contrast", adjust_contrast, 1, {0, effects::kMaxFactor}},
     {"saturation", adjust_saturation, 1, {0, effects::kMaxFactor}},
     {"hue", adjust_hue, 0, {-0.5, 0.5}}}};

// The first `count` are in random order.
std::array<uint8_t, 4> shuffled_four(int count, Random& random) {
  std::array<uint8_t, 4> order = {0, 1, 2, 3};
  for (int i = count - 1; i > 0; --i) std::swap(order[i], order[random.below(i + 1)]);
  return order;
}

void permute_channels(ImagePlan& image, Random& random) {
  image.apply(effects::Permute{shuffled_four(image.channels(), random)});
}

void color_jitter(Declaration& d) {
  d.about("Changes brightness, contrast, saturation and hue by random amounts, in random order.");
  std::array<Interval, 4> ranges;
  for (size_t i = 0; i < ranges.size(); ++i) {
    const auto& [name, adjust, neutral, limits] = kJitters[i];
    ranges[i] = d(name, types::optional(types::spread(neutral, limits)), kNone)
                    .value_or(Interval{neutral, neutral});
  }
  d.plans(kRecolors, [=](ImagePlan& image, Random& random) {
    for (const int i : shuffled_four(4, random)) {
      if (ranges[i].low != kJitters[i].neutral || ranges[i].high != kJitters[i].neutral)
        kJitters[i].adjust(image, ranges[i].draw(random));
    }
  });
}

void random_photometric_distort(Declaration& d) {
  d.about("As in SSD: makes each change of ColorJitter, and mixes the channels, each by chance.");
  const std::array<Argument, 4> fallbacks = {
      {{0.875, 1.125}, {0.5, 1.5}, {0.5, 1.5}, {-0.05, 0.05}}};
  std::array<Interval, 4> ranges;
  for (size_t i = 0; i < ranges.size(); ++i)
    ranges[i] = d(kJitters[i].name, types::interval(kJitters[i].limits), fallbacks[i]);
  const double p = probability(d);
  d.runs(kRecolors, [=](const Subject& subject, Random& random) {
    for (const int i : random.chance(0.5) ? std::array{0, 1, 2, 3} : std::array{0, 2, 3, 1}) {
      if (random.chance(p) || subject.rehearsal)
        kJitters[i].adjust(*subject.image, ranges[i].draw(random));
    }
    if (random.chance(p)) permute_channels(*subject.image, random);
  });
}

void random_channel_permutation(Declaration& d) {
  d.about("Puts the channels in random order.");
  d.plans(kRecolors, permute_channels);
}

void grayscale(Declaration& d) {
  d.about("Turns gray, in one channel or three.");
  const int channels =
      d("num_output_channels",
        types::narrowed(
            types::integer(1, 3), "1 or 3", 1,
            [](int64_t count) { return count == 2 ? std::nullopt : std::optional<int>(count); }),
        1);
  d.plans({.cacheable = true},
          [=](ImagePlan& image, Random& /*random*/) { to_gray(image, channels); });
}

void rgb(Declaration& d) {
  d.about("Gives a gray image three channels.");
  d.plans({.cacheable = true}, [](ImagePlan& image, Random& /*random*/) {
    if (image.channels() == 1) to_gray(image, 3);
  });
}

void random_grayscale(Declaration& d) {
  d.about("Turns gray, and keeps the number of channels.");
  d.plans_by_chance(probability(d, 0.1), kRecolors,
                    [](ImagePlan& image, Random& /*random*/) { to_gray(image, image.channels()); });
}

void random_solarize(Declaration& d) {
  d.about("Inverts the values from `threshold` up. After ToFloat, that is from 0 to 1.");
  const double threshold = d("threshold", types::number({0, 255}));
  d.plans_by_chance(probability(d), kRecolors, [=](ImagePlan& image, Random& /*random*/) {
    if (threshold > image.white()) fail_argument("threshold is above white, {}", image.white());
    solarize(image, threshold * (255 / image.white()));
  });
}

void random_posterize(Declaration& d) {
  d.about("Keeps the highest `bits` of each value.");
  const auto bits = static_cast<int>(d("bits", types::integer(0, 8)));
  d.plans_by_chance(probability(d), kRecolors,
                    [=](ImagePlan& image, Random& /*random*/) { posterize(image, bits); });
}

void by_chance(Declaration& d, const char* about, void (*step)(ImagePlan&)) {
  d.about(about);
  d.plans_by_chance(probability(d), kRecolors,
                    [=](ImagePlan& image, Random& /*random*/) { step(image); });
}

void random_invert(Declaration& d) { by_chance(d, "Makes a negative.", invert); }

void random_autocontrast(Declaration& d) {
  by_chance(d, "Stretches each channel to reach from black to white.", autocontrast);
}

void random_equalize(Declaration& d) {
  by_chance(d, "Flattens the histogram of each channel.", equalize);
}

}  // namespace

Family coloring() {
  return {"Colour",
          {{"ColorJitter", color_jitter},
           {"RandomPhotometricDistort", random_photometric_distort},
           {"RandomChannelPermutation", random_channel_permutation},
           {"Grayscale", grayscale},
           {"RandomGrayscale", random_grayscale},
           {"RGB", rgb},
           {"RandomSolarize", random_solarize},
           {"RandomPosterize", random_posterize},
           {"RandomInvert", random_invert},
           {"RandomAutocontrast", random_autocontrast},
           {"RandomEqualize", random_equalize}}};
}

}  // namespace headrace::transforms

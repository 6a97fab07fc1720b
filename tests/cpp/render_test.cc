// Python's tests compare pixels with Pillow's. These run where sanitizers and other CPUs can.

#include <gtest/gtest.h>

#include "headrace/simd.h"
#include "jpeg_oracle.h"
#include "render/renderer.h"

namespace headrace::testing {
namespace {

void add_random_effect(Random& random, ImagePlan& plan) {
  const auto factor = static_cast<float>(random.uniform(0, 2));
  const Homography slant{{factor, 0.3, -4, -0.2, 1.1, 3, random.chance(0.5) ? 0 : -0.01, 0, 1}};
  if (plan.dtype() != DType::kUint8 || random.chance(0.3)) {
    const auto interpolation =
        static_cast<Interpolation>(random.below(plan.dtype() == DType::kUint8 ? 3 : 2));
    return plan.warp(slant, {1 + random.below(200), 1 + random.below(40)}, interpolation,
                     {{5, 6, 7, 8}});
  }
  using Stretch = effects::Stretch;
  const std::array<Effect, 9> all = {
      effects::Table{effects::levels_from([&](float level) { return level * factor; })},
      effects::Noise{0, 40, random.chance(0.5), random.bits()},
      effects::Blur{{random.below(20), random.below(20)}, 0.1 + 4 * factor},
      effects::Sharpen{factor},
      Stretch{Stretch::Kind::kEqualize},
      Stretch{Stretch::Kind::kAutocontrast},
      Stretch{Stretch::Kind::kContrast, factor},  // These three need colour.
      effects::Saturate{factor},
      effects::Hue{factor / 2 - 0.5F}};
  plan.apply(all[random.below(plan.channels() == 3 ? 9 : 6)]);
}

ImagePlan random_plan(Random& random, Size size, int channels, DType dtype) {
  ImagePlan plan;
  const bool transpose = dtype == DType::kUint8 && random.chance(0.3);
  plan.reset(size, channels, dtype, {transpose, random.chance(0.3), random.chance(0.3)});
  for (int verbs = random.below(5); verbs > 0; --verbs) {
    const int longest = random.chance(0.2) ? 4 : 150;
    const int width = 1 + random.below(longest);
    const int height = 1 + random.below(longest);
    if (random.chance(0.4)) add_random_effect(random, plan);
    switch (random.below(6)) {
      case 0:
        plan.crop(random_box(random, plan.size()));
        break;
      case 1:
        plan.flip_horizontally();
        break;
      case 2:
        plan.frame({-(width % 9), -(height % 9), plan.size().width + width % 17,
                    plan.size().height + height % 17},
                   {{1, 2, 3, 4}, 0, static_cast<PaddingMode>(random.below(4))});
        break;
      case 3:
        plan.fill(random_box(random, plan.size()), {9, 8, 7, 6});
        break;
      default:
        plan.resize(width, height, static_cast<Interpolation>(random.below(3)));
    }
  }
  if (random.chance(0.7)) {
    plan.to_float(std::array{DType::kFloat32, DType::kFloat16, DType::kBfloat16}[random.below(3)]);
    plan.rescale({1e-4, 3, 1e5, 1}, {0, -1.3, 0.1, 2});  // Down to subnormal, and up to infinite.
  }
  return plan;
}

TEST(Render, EveryTargetWritesTheSameBytesAndAllOfThem) {
  Random random(2);
  Renderer renderer;
  for (int i = 0; i < 600; ++i) {
    const Size size{1 + random.below(i % 20 == 0 ? 3000 : 100), 1 + random.below(60)};
    const int channels = 1 + random.below(kMaxChannels);
    const DType dtype = random.chance(0.85) ? DType::kUint8 : DType::kUint16;
    Bytes pixels(size.pixels() * channels * size_of(dtype));
    for (uint8_t& pixel : pixels) pixel = static_cast<uint8_t>(random.bits());
    const ImagePlan plan = random_plan(random, size, channels, dtype);
    const bool planar = random.chance(0.5);

    Bytes expected;
    for (const std::string& target : simd_targets()) {
      use_simd_target(target);
      const Value out =
          Value::allocate(Value::Kind::kArray, plan.dtype(), {plan.size().pixels(), channels});
      std::fill_n(out.writable(), out.bytes.size(), random.bits());
      renderer.render(plan, pixels.data(), {out.writable(), planar, random.chance(0.5)});
      if (expected.empty()) expected.assign(out.bytes.begin(), out.bytes.end());
      ASSERT_TRUE(std::ranges::equal(out.bytes, expected)) << "plan " << i << " on " << target;
    }
  }
  use_simd_target(simd_targets().front());
}

TEST(Render, TheUsualRecipeIsOnePass) {
  ImagePlan plan;
  plan.reset({500, 375}, 3, DType::kUint8, Orientation::from_exif(6));
  plan.crop({10, 20, 300, 200});
  plan.resize(256, 256, Interpolation::kBilinear);
  plan.frame({-4, -4, 264, 264}, {});
  plan.crop({1, 2, 224, 224});
  plan.flip_horizontally();
  plan.fill({5, 5, 16, 16}, {});
  plan.to_float(DType::kFloat32);
  EXPECT_EQ(plan.passes().size(), 1);
}

}  // namespace
}  // namespace headrace::testing

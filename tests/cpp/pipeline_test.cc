#include "headrace/pipeline.h"

#include <gtest/gtest.h>

#include <future>

#include "headrace/random.h"

namespace headrace::testing {
namespace {

Value noise_image(Random& random) {
  Value image = Value::allocate(Value::Kind::kImage, DType::kUint8,
                                {1 + random.below(90), 1 + random.below(90), 3});
  std::generate_n(image.writable(), image.bytes.size(), [&] { return random.bits(); });
  return image;
}

TEST(Pipeline, BatchesFromManyThreadsEqualSingleImages) {
  Random random(1);
  std::vector<Value> images(12);
  std::ranges::generate(images, [&] { return noise_image(random); });
  const Pipeline pipeline(
      {.transforms = {make_transform("RandAugment", {{"num_ops", 4}, {"interpolation", "bicubic"}}),
                      make_transform("Letterbox", {{"size", 20}})},
       .threads = 3});
  const auto check = [&](uint64_t first) {
    for (uint64_t draw = first; draw < first + 10; ++draw) {
      const Value batch = pipeline(images, draw);
      for (int64_t i = 0; i < std::ssize(images); ++i)
        EXPECT_TRUE(std::ranges::equal(batch.row(i).bytes, pipeline(images[i], draw + i).bytes));
    }
  };
  std::future<void> other = std::async(std::launch::async, check, 100);
  check(0);
  other.get();
}

}  // namespace
}  // namespace headrace::testing

#include <gtest/gtest.h>

#include <thread>

#include "headrace/cache.h"
#include "jpeg_oracle.h"
#include "temporary_folder.h"

namespace headrace::testing {
namespace {

Hash128 key_of(uint64_t i) { return {mix(i), mix(~i)}; }

Bytes value_of(uint64_t i) {
  Random random(i);
  Bytes value(1 + random.below(4000));
  std::ranges::fill(value, static_cast<uint8_t>(i));
  return value;
}

class DiskCache : public ::testing::Test {
 protected:
  void put(uint64_t begin, uint64_t end) const {
    const auto cache = open_disk_cache(options_);
    for (uint64_t i = begin; i < end; ++i) cache->put(key_of(i), value_of(i));
  }

  // Counts the hits, all of which must be right.
  [[nodiscard]] uint64_t hits(uint64_t begin, uint64_t end) const {
    const auto cache = open_disk_cache(options_);
    Scratch<uint8_t> storage;
    uint64_t count = 0;
    for (uint64_t i = begin; i < end; ++i) {
      const ByteView value = cache->get(key_of(i), storage);
      EXPECT_TRUE(value.empty() || std::ranges::equal(value, value_of(i))) << i;
      count += value.empty() ? 0 : 1;
    }
    return count;
  }

  [[nodiscard]] std::filesystem::path file() const {
    return std::filesystem::directory_iterator(options_.folder)->path();
  }

  TemporaryFolder folder_;
  CacheOptions options_{folder_.path() / "cache", 8 << 20};
};

TEST_F(DiskCache, AnotherHandleFindsWhatWasPut) {
  put(0, 1000);
  EXPECT_EQ(hits(0, 1000), 1000);
  EXPECT_EQ(hits(1000, 2000), 0);
}

TEST_F(DiskCache, StaysWithinItsSizeAndKeepsWhatItsOwnerPutFirst) {
  put(0, 20000);
  put(20000, 21000);
  EXPECT_LE(std::filesystem::file_size(file()), 8 << 20);
  EXPECT_EQ(hits(0, 3800), 3800);
  EXPECT_EQ(hits(5000, 21000), 0);

  options_.size.reset();
  EXPECT_EQ(hits(0, 3800), 3800);
  options_.size = 2 << 20;
  put(0, 20000);
  EXPECT_LE(std::filesystem::file_size(file()), 2 << 20);
}

TEST_F(DiskCache, ANewOwnerTakesTheRoomOfOnesThatAreIdle) {
  put(0, 20000);
  options_.owner = "second";
  const auto running = open_disk_cache(options_);
  options_.owner = "third";
  put(30000, 33500);
  EXPECT_EQ(hits(30000, 33500), 3500);

  for (uint64_t i = 40000; i < 50000; ++i) running->put(key_of(i), value_of(i));
  EXPECT_EQ(hits(30000, 33500), 3500);
}

TEST_F(DiskCache, KeepsValuesLargerThanARecord) {
  Bytes large(3'000'001);
  Random random(1);
  std::ranges::generate(large, [&] { return static_cast<uint8_t>(random.bits()); });
  open_disk_cache(options_)->put(key_of(1), large);
  Scratch<uint8_t> storage;
  EXPECT_TRUE(std::ranges::equal(open_disk_cache(options_)->get(key_of(1), storage), large));
}

TEST_F(DiskCache, DamageLosesValuesButNeverChangesThem) {
  put(0, 1000);
  Random random(3);
  const uint64_t size = std::filesystem::file_size(file());
  {
    std::fstream stream(file(), std::ios::in | std::ios::out | std::ios::binary);
    for (int i = 0; i < 3000; ++i) {
      // Half of the damage goes to the counter and the index.
      stream.seekp(random.below<int64_t>(i % 2 == 0 ? size : 70000));
      stream.put(static_cast<char>(random.bits()));
    }
  }
  EXPECT_LT(hits(0, 1000), 700);
  std::filesystem::resize_file(file(), size / 2);
  EXPECT_LT(hits(0, 1000), 400);
  put(0, 1000);
  EXPECT_GT(hits(0, 1000), 950);
}

TEST_F(DiskCache, WritersAtOnceLoseNothing) {
  {
    std::vector<std::jthread> threads;
    threads.reserve(4);
    for (uint64_t i = 0; i < 4; ++i) threads.emplace_back([&, i] { put(400 * i, 400 * (i + 1)); });
  }
  EXPECT_EQ(hits(0, 1600), 1600);
}

TEST_F(DiskCache, AFolderThatCannotBeMadeIsAnEmptyCache) {
  folder_.write("cache", bytes_of("a file"));
  put(0, 10);
  EXPECT_EQ(hits(0, 10), 0);
}

}  // namespace
}  // namespace headrace::testing

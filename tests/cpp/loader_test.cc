// The loader through its C++ API. These are what ThreadSanitizer runs.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <set>
#include <thread>

#include "base/hash.h"
#include "headrace/headrace.h"
#include "jpeg_oracle.h"
#include "temporary_folder.h"

namespace headrace::testing {
namespace {

class LoaderTest : public ::testing::Test {
 protected:
  static constexpr int kRows = 45;

  void SetUp() override {
    Random random(4);
    for (int i = 0; i < kRows; ++i) {
      folder_.write(name_of_row(i), make_jpeg(random_recipe(random, 110), random));
    }
    options_.order.batch_size = 8;
    options_.order.shuffle = true;
    options_.with_index = true;
    options_.threads = 4;
    options_.seek_cache.folder = folder_.path() / "cache";
    options_.phases = {
        {{"image",
          {make_transform("Resize", {{"size", 40}}),
           make_transform("RandomResizedCrop", {{"size", 24}}), make_transform("RandAugment"),
           make_transform("Normalize", {{"mean", 0.5}, {"std", 0.25}})}}}};
  }

  static std::string name_of_row(int row) {
    return fmt::format("data/{}/{:02}.jpg", row / 15, row);
  }
  [[nodiscard]] Dataset dataset() const { return open(folder_.path() / "data"); }

  static std::vector<uint64_t> digests(Pass& pass) {
    std::vector<uint64_t> result;
    while (const std::optional<Batch> batch = pass.next()) {
      result.push_back(
          hash64((*batch)["image"].stacked.bytes, hash64((*batch)["index"].stacked.bytes)));
    }
    return result;
  }

  [[nodiscard]] std::vector<uint64_t> two_epochs() const {
    Loader loader(dataset(), options_);
    std::vector<uint64_t> result;
    for (int epoch = 0; epoch < 2; ++epoch) {
      Pass pass = loader.pass();
      std::ranges::copy(digests(pass), std::back_inserter(result));
    }
    return result;
  }

  TemporaryFolder folder_;
  LoaderOptions options_;
};

TEST_F(LoaderTest, ThreadsMemoryAndCachesChangeNoByte) {
  options_.threads = 1;
  const std::vector<uint64_t> expected = two_epochs();
  ASSERT_EQ(std::set(expected.begin(), expected.end()).size(), 12);
  for (const int threads : {2, 8}) {
    for (const uint64_t memory : {0, 1, 200'000}) {
      options_.threads = threads;
      options_.memory = memory;
      options_.cache_in_memory = threads == 8;
      EXPECT_EQ(two_epochs(), expected) << threads << " threads, " << memory << " bytes";
    }
  }
}

TEST_F(LoaderTest, StandInsDoNotDependOnThreads) {
  for (int row = 0; row < kRows; row += 2) folder_.write(name_of_row(row), bytes_of("junk"));
  options_.on_error = OnError::kSkip;
  for (const bool drop_last : {false, true}) {
    options_.order.drop_last = drop_last;
    options_.order.batch_size = drop_last ? 8 : 2;
    options_.threads = 1;
    const std::vector<uint64_t> expected = two_epochs();
    options_.threads = 8;
    EXPECT_EQ(two_epochs(), expected);
    EXPECT_EQ(expected.size(), drop_last ? 10 : 46);
  }
}

TEST_F(LoaderTest, ABadSampleEndsThePassAndIsNotCounted) {
  folder_.write(name_of_row(20), {});
  options_.order.shuffle = false;
  Loader loader(dataset(), options_);
  Pass pass = loader.pass();
  try {
    digests(pass);
    FAIL();
  } catch (const SampleError& error) {
    EXPECT_EQ(error.index(), 20);
    EXPECT_EQ(error.location(), folder_.path() / name_of_row(20));
  }
  EXPECT_FALSE(pass.next());
  EXPECT_EQ(loader.state().position, 16);
}

TEST_F(LoaderTest, PassesMayBeDroppedAtAnyPointAndBatchesOutliveAll) {
  std::vector<std::pair<Batch, uint64_t>> kept;
  for (int steps = 0; steps < 6; ++steps) {
    Loader loader(dataset(), options_);
    Pass pass = loader.pass();
    Pass beside = loader.pass();
    for (int step = 0; step < steps; ++step) {
      const Batch batch = (step % 2 == 0 ? pass : beside).next().value_or(Batch{});
      kept.emplace_back(batch, hash64(batch["image"].stacked.bytes));
    }
  }
  for (const auto& [batch, digest] : kept) EXPECT_EQ(hash64(batch["image"].stacked.bytes), digest);
}

TEST_F(LoaderTest, AHostSeesEachSampleOnceBetweenPhases) {
  const std::vector<uint64_t> expected = two_epochs();
  TransformList& head = options_.phases[0]["image"];
  const TransformList tail(head.begin() + 1, head.end());
  head.resize(1);
  options_.phases.push_back({{"image", tail}});
  Loader loader(dataset(), options_);
  Pass pass = loader.pass();
  std::multiset<int64_t> rows;
  std::thread host([&] {
    while (const std::optional<HostWork> work = pass.take_host_work()) {
      for (const HostSample* sample : work->samples) rows.insert(sample->row);
      pass.finish_host_work();
    }
  });
  EXPECT_EQ(digests(pass), std::vector(expected.begin(), expected.begin() + 6));
  host.join();
  EXPECT_EQ(rows.size(), kRows);
  EXPECT_EQ(std::set(rows.begin(), rows.end()).size(), kRows);
}

TEST_F(LoaderTest, ManyThreadsReadOneDataset) {
  const Dataset rows = dataset();
  const uint64_t expected = hash64(read_sample(rows, 7)[0].value.bytes);
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int i = 0; i < 4; ++i) {
    threads.emplace_back([&] { EXPECT_EQ(hash64(read_sample(rows, 7)[0].value.bytes), expected); });
  }
}

}  // namespace
}  // namespace headrace::testing

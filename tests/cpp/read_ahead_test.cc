#include "dataset/read_ahead.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <stdexcept>
#include <thread>

#include "base/waiting.h"
#include "headrace/headrace.h"
#include "order/permutation.h"

namespace headrace::testing {
namespace {

constexpr uint64_t kRowBytes = 10'000;

uint8_t byte_of_row(uint64_t row) { return static_cast<uint8_t>(mix(row)); }

// One object, in which each row has a byte of its own. Each read takes a while.
class SlowStore final : public Store {
 public:
  bool remote() const override { return is_remote; }
  ByteView read(const Extent& extent, Scratch<uint8_t>& out) const override {
    ++reads;
    bytes += extent.size;
    {
      const std::scoped_lock lock(mutex);
      most_at_once = std::max(most_at_once, ++at_once);
    }
    sleep_for(seconds);
    out.reset(extent.size);
    for (uint64_t at = 0; at < extent.size; at += kRowBytes) {
      std::fill_n(out.data() + at, kRowBytes, byte_of_row((extent.offset + at) / kRowBytes));
    }
    const std::scoped_lock lock(mutex);
    --at_once;
    return out.span();
  }

  void expect(const Extent& /*extent*/) const override { ++announced; }

  [[noreturn]] static void unused() { throw std::logic_error("a loader only reads"); }
  EntryKind kind_of(const std::string& /*path*/) const override { unused(); }
  Listing list(const std::string& /*folder*/) const override { unused(); }
  Status status(const std::string& /*path*/) const override { unused(); }

  bool is_remote = true;
  double seconds = 0.003;
  mutable std::atomic<uint64_t> reads = 0;
  mutable std::atomic<uint64_t> bytes = 0;
  mutable std::atomic<uint64_t> announced = 0;
  mutable std::mutex mutex;
  mutable int at_once = 0;
  mutable int most_at_once = 0;
};

class SlowRows final : public Source {
 public:
  int64_t size() const override { return 3001; }
  uint64_t fingerprint() const override { return 0; }
  Traits traits() const override { return {store.remote(), true, true, kRowBytes}; }
  const Store* describe(int64_t row, Extent& extent) const override {
    extent.offset = row * kRowBytes;
    extent.size = kRowBytes;
    return &store;
  }
  Value value(int64_t /*row*/, ByteView fetched) const override {
    return {Value::Kind::kBytes, DType::kUint8, {}, fetched, nullptr};
  }

  SlowStore store;
};

class ReadAheadTest : public ::testing::Test {
 protected:
  ReadAheadTest() {
    options_.order.batch_size = 16;
    options_.order.shuffle = true;
    options_.with_index = true;
    options_.threads = 2;
  }

  // Checks every sample, and counts them.
  [[nodiscard]] uint64_t run() const {
    Pass pass = Loader(dataset_, options_).pass();
    uint64_t samples = 0;
    while (const std::optional<Batch> batch = pass.next()) {
      for (int64_t i = 0; i < batch->size; ++i, ++samples) {
        const uint8_t byte = byte_of_row((*batch)["index"].stacked.as<int64_t>()[i]);
        EXPECT_EQ(std::ranges::count((*batch)["a"][i].bytes, byte), kRowBytes);
        EXPECT_EQ(std::ranges::count((*batch)["b"][i].bytes, byte), kRowBytes);
      }
    }
    return samples;
  }

  std::shared_ptr<SlowRows> rows_ = std::make_shared<SlowRows>();
  SlowStore& store_ = rows_->store;
  Dataset dataset_{{{"a", Field::bytes(), rows_}, {"b", Field::bytes(), rows_}}};
  LoaderOptions options_;
};

TEST_F(ReadAheadTest, ARankReadsItsOwnBytesOnceInMergedRanges) {
  options_.order.world_size = 2;
  const uint64_t samples = run();
  EXPECT_EQ(samples, 1501);
  EXPECT_EQ(store_.bytes, samples * kRowBytes);
  EXPECT_LT(store_.reads, samples / 5);
  EXPECT_GT(store_.most_at_once, options_.threads);
}

TEST_F(ReadAheadTest, ADiskThatMakesReadsWaitIsReadAheadToo) {
  store_.is_remote = false;
  const uint64_t samples = run();
  EXPECT_EQ(store_.bytes, samples * kRowBytes);
  EXPECT_GT(store_.most_at_once, options_.threads);
}

TEST_F(ReadAheadTest, AQuickDiskIsToldWhatComesOrReadAhead) {
  store_.is_remote = false;
  store_.seconds = 100e-6;
  const uint64_t samples = run();
  EXPECT_EQ(store_.bytes, samples * kRowBytes);
  // On a busy machine it may seem a slow one.
  EXPECT_TRUE(store_.announced > 0 || store_.reads < samples || store_.most_at_once > 2);
}

TEST_F(ReadAheadTest, AnyMemoryGivesEverySample) {
  store_.seconds = 0;
  for (const uint64_t memory : {1, 30'000, 200'000, 5'000'000}) {
    options_.memory = memory;
    store_.bytes = 0;
    EXPECT_EQ(run(), 3001);
    EXPECT_EQ(store_.bytes, 3001 * kRowBytes);
  }
}

TEST_F(ReadAheadTest, HoldsNoMoreThanItsMemory) {
  constexpr uint64_t kMemory = 2'000'000;
  store_.seconds = 0;
  const Permutation order(dataset_.size(), 1);
  const auto wanted = [&](int64_t first, int64_t most) {
    std::vector<int64_t> rows(most);
    order.fill(first, rows);
    return rows;
  };
  ReadAhead ahead(dataset_, {0, dataset_.size(), wanted, kMemory, 16});
  for (int64_t i = 0; i < dataset_.size(); ++i) {
    ASSERT_EQ(ahead.take(i).bytes, kRowBytes);
    if (i % 500 == 0) sleep_for(0.02);
    ASSERT_LE(store_.bytes, (i + 1) * kRowBytes + kMemory);
  }
}

TEST_F(ReadAheadTest, ClosingAPassEndsReadsThatWouldNeverReturn) {
  store_.seconds = 1e6;
  Pass pass = Loader(dataset_, options_).pass();
  while (store_.reads == 0) EXPECT_FALSE(pass.wait(std::chrono::milliseconds(5)));
  pass.close();
}

}  // namespace
}  // namespace headrace::testing

#include <gtest/gtest.h>

#include <mutex>
#include <set>
#include <stdexcept>
#include <thread>

#include "headrace/headrace.h"

namespace headrace::testing {
namespace {

// Each read takes a while, and gives no bytes. Its offset is the row.
class SlowStore final : public Store {
 public:
  void read(const Extent& extent, Scratch<uint8_t>& out, const Completion& done) const override {
    std::this_thread::sleep_for(std::chrono::microseconds(200));
    out.reset(0);
    {
      const std::scoped_lock lock(mutex);
      read_as_expected += expected.erase(extent.offset);
    }
    done(nullptr);
  }
  void expect(const Extent& extent) const override {
    const std::scoped_lock lock(mutex);
    expected.insert(extent.offset);
  }

  [[noreturn]] static void unused() { throw std::logic_error("a loader only reads"); }
  EntryKind kind_of(const std::string& /*path*/) const override { unused(); }
  Listing list(const std::string& /*folder*/) const override { unused(); }
  Status status(const std::string& /*path*/) const override { unused(); }
  std::unique_ptr<Upload> upload(const std::string& /*path*/,
                                 const std::string& /*draft*/) const override {
    unused();
  }
  std::unique_ptr<Lease> try_lease(const std::string& /*path*/) const override { unused(); }
  bool make_folder(const std::string& /*path*/) const override { unused(); }
  std::optional<uint64_t> remove(const std::string& /*path*/) const override { unused(); }

  mutable std::mutex mutex;
  mutable std::set<uint64_t> expected;
  mutable size_t read_as_expected = 0;
};

class SlowRows final : public Source {
 public:
  int64_t size() const override { return 1001; }
  uint64_t fingerprint() const override { return 0; }
  const Store* describe(int64_t row, Extent& extent) const override {
    extent.offset = row;
    return &store;
  }
  Value value(int64_t /*row*/, ByteView fetched) const override {
    return Value::copy_of(Value::Kind::kBytes, fetched);
  }

  SlowStore store;
};

TEST(Loader, TellsASlowStoreTheRowsOfItsOwnRankAhead) {
  const auto rows = std::make_shared<SlowRows>();
  LoaderOptions options;
  options.order.batch_size = 16;
  options.order.shuffle = true;
  options.order.world_size = 2;
  options.threads = 1;
  Pass pass = Loader(Dataset({{"bytes", Field::bytes(), rows}}), options).pass();
  size_t samples = 0;
  while (const std::optional<Batch> batch = pass.next()) samples += batch->size;
  // The first batch shows that reads are slow, and the four after it are never announced.
  EXPECT_EQ(rows->store.read_as_expected, samples - size_t{5} * 16);
  EXPECT_TRUE(rows->store.expected.empty());
}

}  // namespace
}  // namespace headrace::testing

// Fails each system call of a commit in turn. The linker sends the library's calls here.

#include <gtest/gtest.h>

#include <cerrno>
#include <filesystem>
#include <numeric>

#include "headrace/headrace.h"
#include "temporary_folder.h"

namespace {

struct Fault {
  int64_t calls_before = -1;  // Negative for none.
  int code = EIO;
  bool lasts = false;        // As a full disk does.
  bool loses_reply = false;  // The call is carried out, and then reports failure.
  bool struck = false;

  friend std::ostream& operator<<(std::ostream& out, const Fault& self) {
    return out << "errno" << self.code << (self.loses_reply ? "AfterTheCall" : "");
  }
};

Fault fault;

template <class Call>
auto unless_faulty(const Call& call) -> decltype(call()) {
  if (fault.calls_before < 0) return call();
  if (fault.calls_before > 0) {
    --fault.calls_before;
    return call();
  }
  fault.struck = true;
  if (!fault.lasts) fault.calls_before = -1;
  if (fault.loses_reply) call();
  errno = fault.code;
  return -1;
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {
ssize_t __real_pwrite(int file, const void* data, size_t size, off_t offset);
int __real_fsync(int file);
int __real_link(const char* from, const char* to);
int __real_rename(const char* from, const char* to);

ssize_t __wrap_pwrite(int file, const void* data, size_t size, off_t offset) {
  return unless_faulty([&] { return __real_pwrite(file, data, size, offset); });
}
int __wrap_fsync(int file) {
  return unless_faulty([&] { return __real_fsync(file); });
}
int __wrap_link(const char* from, const char* to) {
  return unless_faulty([&] { return __real_link(from, to); });
}
int __wrap_rename(const char* from, const char* to) {
  return unless_faulty([&] { return __real_rename(from, to); });
}
}
// NOLINTEND(bugprone-reserved-identifier)

namespace headrace::testing {
namespace {

using Numbers = std::vector<int64_t>;

ValueColumn column_of(const std::string& name, const Numbers& numbers) {
  const Value array = Value::allocate(Value::Kind::kArray, DType::kInt64, {std::ssize(numbers)});
  std::ranges::copy(numbers, array.writable<int64_t>());
  return {name, array, {}};
}

void write(Writer writer, const Numbers& numbers) {
  writer.add_rows(std::array{column_of("id", numbers)});
  writer.commit();
}

// Those of all columns, one after another. Empty if there is no version.
Numbers numbers_in(const std::string& path) {
  Numbers numbers;
  if (!newest_version(path)) return numbers;
  EXPECT_EQ(verify(path), std::vector<std::string>());
  const Dataset dataset = open(path);
  for (const Column& column : dataset.columns()) {
    const ValueColumn values = dataset.values(column.name);
    std::ranges::copy(values.stacked.as<int64_t>(), std::back_inserter(numbers));
  }
  return numbers;
}

class Commits : public ::testing::TestWithParam<Fault> {
 protected:
  static constexpr WriteOptions kTwoRowsAShard{.shard_bytes = 24};

  static Schema schema() { return {{"id", Field::tensor(DType::kInt64)}}; }

  // An action that throws has changed nothing, and one that returns has done all its work.
  static void fail_each_call(const Numbers& before, const Numbers& after,
                             const std::function<void(const std::string&)>& action) {
    for (int64_t calls = 0;; ++calls) {
      SCOPED_TRACE(calls);
      const TemporaryFolder folder;
      const std::string path = folder.path() / "set";
      if (!before.empty()) {
        write(Writer::create(path, schema()), {before.front()});
        write(Writer::append(path), {before.begin() + 1, before.end()});
      }
      fault = GetParam();
      fault.calls_before = calls;
      bool failed = false;
      try {
        action(path);
      } catch (const Error& error) {
        failed = true;
        EXPECT_NE(std::string_view(error.what()).find(folder.path().native()), std::string::npos);
      }
      const bool struck = std::exchange(fault, {}).struck;
      ASSERT_EQ(numbers_in(path), failed ? before : after);
      if (failed) action(path);
      collect_garbage(path);
      ASSERT_EQ(numbers_in(path), after);
      if (struck) continue;
      EXPECT_GE(calls, 4);
      return;
    }
  }
};

INSTANTIATE_TEST_SUITE_P(, Commits,
                         ::testing::Values(Fault{}, Fault{.code = ENOSPC, .lasts = true},
                                           Fault{.loses_reply = true},
                                           Fault{.code = EEXIST, .loses_reply = true}));

TEST_P(Commits, Create) {
  fail_each_call({}, {1, 2, 3}, [](const std::string& path) {
    write(Writer::create(path, schema(), kTwoRowsAShard), {1, 2, 3});
  });
}

TEST_P(Commits, Convert) {
  const Numbers numbers = {1, 2, 3};
  const Dataset source({{"id", Field::tensor(DType::kInt64),
                         array_source({numbers.data(), DType::kInt64, {3}, {}, nullptr})}});
  ConvertOptions options;
  options.write = kTwoRowsAShard;
  options.threads = 1;
  fail_each_call({}, numbers, [&](const std::string& path) { convert(source, path, options); });
}

TEST_P(Commits, Append) {
  fail_each_call({1, 2}, {1, 2, 3, 4, 5}, [](const std::string& path) {
    write(Writer::append(path, kTwoRowsAShard), {3, 4, 5});
  });
}

TEST_P(Commits, DeleteRows) {
  fail_each_call({1, 2, 3}, {2}, [](const std::string& path) { delete_rows(path, {0, 2}); });
}

TEST_P(Commits, AddColumn) {
  fail_each_call({1, 2}, {1, 2, 8, 9}, [](const std::string& path) {
    add_column(path, {"more", Field::tensor(DType::kInt64)}, column_of("more", {8, 9}));
  });
}

TEST_P(Commits, CollectGarbage) {
  fail_each_call({1, 2}, {1, 2}, [](const std::string& path) { collect_garbage(path, 1); });
}

TEST(Writer, CommitsNothingAfterAFailedWrite) {
  const TemporaryFolder folder;
  const std::string path = folder.path() / "set";
  Writer writer = Writer::create(path, {{"id", Field::tensor(DType::kInt64)}}, {.shard_bytes = 1});
  fault = {.calls_before = 0};
  EXPECT_THROW(writer.add_rows(std::array{column_of("id", {1, 2})}), Error);
  EXPECT_THROW(writer.commit(), Error);
  EXPECT_FALSE(newest_version(path));
}

TEST(Writer, ManyThreadsReadWhatManyHaveConverted) {
  const TemporaryFolder folder;
  Numbers numbers(20'000);
  std::iota(numbers.begin(), numbers.end(), 0);
  const Dataset source({{"id", Field::tensor(DType::kInt64),
                         array_source({numbers.data(), DType::kInt64, {20'000}, {}, nullptr})}});
  ConvertOptions options;
  options.write.shard_bytes = 50'000;
  convert(source, folder.path() / "set", options);
  LoaderOptions loading;
  loading.order.batch_size = 500;
  loading.order.shuffle = true;
  loading.threads = 4;
  Numbers seen;
  Pass pass = Loader(open(folder.path() / "set"), loading).pass();
  while (const std::optional<Batch> batch = pass.next()) {
    std::ranges::copy((*batch)["id"].stacked.as<int64_t>(), std::back_inserter(seen));
  }
  std::ranges::sort(seen);
  EXPECT_EQ(seen, numbers);
}

}  // namespace
}  // namespace headrace::testing

#include "store/kept_file.h"

#include <gtest/gtest.h>

#include <filesystem>

#include "headrace/error.h"
#include "headrace/store.h"
#include "temporary_folder.h"

namespace headrace::testing {
namespace {

TEST(KeptFile, IsOpenedOnceButCheckedAtEachRead) {
  const TemporaryFolder folder;
  const auto write = [&](const std::string& name, std::string_view text) {
    folder.write(name, bytes_of(text));
    const std::string path = folder.path() / name;
    return Extent{path, 0, 3, file_store()->status(path).stamp};
  };
  Scratch<uint8_t> room;
  const auto read = [&](const Extent& extent) { return text_of(file_store()->read(extent, room)); };
  const Extent first = write("a", "one");
  const Extent second = write("b", "two");
  {
    KeptFile kept;
    EXPECT_EQ(read(second), "two");
    write("b", "longer");
    EXPECT_THROW(read(second), StoreError);
    EXPECT_EQ(read(first), "one");
    std::filesystem::remove(first.path);
    EXPECT_EQ(read(first), "one");
  }
  EXPECT_THROW(read(first), Error);
}

}  // namespace
}  // namespace headrace::testing

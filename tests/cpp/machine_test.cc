#include "base/machine.h"

#include <gtest/gtest.h>

#include "temporary_folder.h"

namespace headrace::testing {
namespace {

TEST(GroupLimits, TheTightestAncestorCountsInVersion2) {
  const TemporaryFolder root;
  root.write("jobs/cpu.max", bytes_of("250000 100000\n"));
  root.write("jobs/memory.max", bytes_of("max\n"));
  root.write("jobs/7/cpu.max", bytes_of("max 100000\n"));
  root.write("jobs/7/memory.max", bytes_of("1073741824\n"));
  const GroupLimits limits = group_limits("0::/jobs/7\n", root.path());
  EXPECT_EQ(limits.cores, 2.5);
  EXPECT_EQ(limits.memory, 1 << 30);
}

TEST(GroupLimits, AContainerSeesItsVersion1GroupAtTheRoot) {
  const TemporaryFolder root;
  root.write("cpu,cpuacct/cpu.cfs_quota_us", bytes_of("400000\n"));
  root.write("cpu,cpuacct/cpu.cfs_period_us", bytes_of("100000\n"));
  const GroupLimits limits = group_limits("5:memory:/box/a\n4:cpu,cpuacct:/box/a\n", root.path());
  EXPECT_EQ(limits.cores, 4);
  EXPECT_EQ(limits.memory, std::nullopt);
}

TEST(GroupLimits, MinusOneIsNoLimit) {
  const TemporaryFolder root;
  root.write("cpu/cpu.cfs_quota_us", bytes_of("-1\n"));
  root.write("cpu/cpu.cfs_period_us", bytes_of("100000\n"));
  EXPECT_EQ(group_limits("1:cpu:/\n", root.path()).cores, std::nullopt);
}

}  // namespace
}  // namespace headrace::testing

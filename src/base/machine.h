#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>

namespace headrace {

// The tightest limits of a process's control groups, of version 1 or 2.
struct GroupLimits {
  std::optional<double> cores;
  std::optional<uint64_t> memory;
};

// `membership` is the text of /proc/self/cgroup, and `root` is where the groups are mounted.
GroupLimits group_limits(std::string_view membership, const std::filesystem::path& root);

// This rank's share of what the process may use.
int usable_cores();
uint64_t usable_memory();

}  // namespace headrace

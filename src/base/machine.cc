#include "base/machine.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <sstream>
#include <string>
#include <thread>

#include "base/environment.h"
#include "base/text.h"

namespace headrace {
namespace {

// The two numbers at the start of a file; "max", -1 and what is missing read as 0.
std::pair<double, double> read_numbers(const std::filesystem::path& path) {
  double first = 0;
  double second = 0;
  std::ifstream(path) >> first >> second;
  return {std::max(first, 0.0), second};
}

template <class T>
void tighten(std::optional<T>& limit, double value) {
  if (value > 0) limit = std::min(limit.value_or(static_cast<T>(value)), static_cast<T>(value));
}

void read_group(const std::filesystem::path& group, GroupLimits& limits) {
  auto [quota, period] = read_numbers(group / "cpu.max");
  if (quota == 0) {
    quota = read_numbers(group / "cpu.cfs_quota_us").first;
    period = read_numbers(group / "cpu.cfs_period_us").first;
  }
  if (period > 0) tighten(limits.cores, quota / period);
  tighten(limits.memory, read_numbers(group / "memory.max").first);
  tighten(limits.memory, read_numbers(group / "memory.limit_in_bytes").first);
}

GroupLimits own_limits() {
  std::ostringstream membership;
  membership << std::ifstream("/proc/self/cgroup").rdbuf();
  return group_limits(membership.str(), "/sys/fs/cgroup");
}

// As torchrun and Open MPI tell it. Slurm gives each task cores of its own instead.
int local_ranks() {
  const std::string text = variable({"LOCAL_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE"});
  return std::clamp(integer_in<int>(text).value_or(1), 1, 4096);
}

}  // namespace

GroupLimits group_limits(std::string_view membership, const std::filesystem::path& root) {
  GroupLimits limits;
  std::istringstream lines{std::string(membership)};
  std::string id;
  std::string controllers;
  std::string path;
  while (std::getline(lines, id, ':') && std::getline(lines, controllers, ':') &&
         std::getline(lines, path)) {
    std::filesystem::path group = root / controllers;
    read_group(group, limits);
    for (const auto& part : std::filesystem::path(path).relative_path()) {
      read_group(group /= part, limits);
    }
  }
  return limits;
}

int usable_cores() {
  const int online = static_cast<int>(std::max(std::thread::hardware_concurrency(), 1U));
  cpu_set_t allowed;
  const int cores =
      sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : online;
  // A rank that is pinned to its share of the cores has them to itself.
  const int ranks = local_ranks();
  const double share = std::min<double>(online, own_limits().cores.value_or(online)) / ranks;
  return std::clamp(static_cast<int>(std::ceil(share)), 1, cores);
}

uint64_t usable_memory() {
  const auto physical = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  return std::min(physical, own_limits().memory.value_or(physical)) / local_ranks();
}

}  // namespace headrace

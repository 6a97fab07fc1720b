#include "headrace/simd.h"

#include <fmt/ranges.h>
#include <hwy/targets.h>

#include "base/fail.h"

namespace headrace {
namespace {

// Read once, since choosing a target hides the others from Highway.
const std::vector<int64_t>& usable_targets() {
  static const std::vector<int64_t> targets = hwy::SupportedAndGeneratedTargets();
  return targets;
}

}  // namespace

std::vector<std::string> simd_targets() {
  std::vector<std::string> names;
  for (const int64_t target : usable_targets()) names.emplace_back(hwy::TargetName(target));
  return names;
}

void use_simd_target(std::string_view name) {
  for (const int64_t target : usable_targets()) {
    if (name == hwy::TargetName(target)) {
      hwy::SetSupportedTargetsForTest(target);
      return;
    }
  }
  fail_argument("no SIMD target '{}' here; there are {}", name, fmt::join(simd_targets(), ", "));
}

}  // namespace headrace

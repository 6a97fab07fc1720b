#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace headrace {

// The instruction sets that are compiled in and that this CPU runs, the best first.
std::vector<std::string> simd_targets();

// Makes the whole process use one of `simd_targets()`. All give the same bytes, so this is for
// tests and measurements. Call it while nothing decodes.
void use_simd_target(std::string_view name);

}  // namespace headrace

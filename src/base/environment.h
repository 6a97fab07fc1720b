#pragma once

#include <cstdlib>
#include <initializer_list>
#include <string>

namespace headrace {

// The first of these variables that is set and not empty, or else empty.
inline std::string variable(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    const char* text = std::getenv(name);  // NOLINT(concurrency-mt-unsafe)
    if (text != nullptr && *text != '\0') return text;
  }
  return {};
}

}  // namespace headrace

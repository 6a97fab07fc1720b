#pragma once

#include <string>
#include <vector>

#include "headrace/store.h"

namespace headrace {

// "a{08..10}{x,y}" gives "a08x", "a08y" and so on. Other braces stay. Throws Error past a million.
std::vector<std::string> expand_braces(const std::string& text);

inline bool is_glob(std::string_view text) {
  return text.find_first_of("*?[") != std::string_view::npos;
}

// The files and folders that match, sorted. "**" stands for any folders. Hidden names match only a
// part that starts with a dot.
std::vector<std::string> expand_glob(const Store& store, const std::string& pattern);

}  // namespace headrace

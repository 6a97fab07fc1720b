#pragma once

#include <fmt/format.h>

#include <string_view>
#include <utility>

#include "headrace/error.h"

namespace headrace {

template <class... Args>
[[noreturn]] void fail(ErrorKind kind, fmt::format_string<Args...> format, Args&&... args) {
  throw Error(kind, fmt::format(format, std::forward<Args>(args)...));
}

template <class... Args>
[[noreturn]] void fail_data(fmt::format_string<Args...> format, Args&&... args) {
  fail(ErrorKind::kBadData, format, std::forward<Args>(args)...);
}

template <class... Args>
[[noreturn]] void fail_argument(fmt::format_string<Args...> format, Args&&... args) {
  fail(ErrorKind::kInvalidArgument, format, std::forward<Args>(args)...);
}

// Throws the error that `errno` stands for, as "cannot <action> <path>: <reason>".
[[noreturn]] void fail_system(std::string_view action, std::string_view path);

}  // namespace headrace

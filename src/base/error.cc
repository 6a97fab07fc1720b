#include "headrace/error.h"

#include <cerrno>
#include <system_error>

#include "base/fail.h"

namespace headrace {

SampleError::SampleError(int64_t index, std::string location, std::string reason,
                         std::string_view advice)
    : Error(ErrorKind::kBadData, fmt::format("{} (row {}): {}{}{}", location, index, reason,
                                             advice.empty() ? "" : "; ", advice)),
      index_(index),
      location_(std::move(location)),
      reason_(std::move(reason)) {}

void fail_system(std::string_view action, std::string_view path) {
  const int code = errno;
  ErrorKind kind = ErrorKind::kIo;
  if (code == ENOENT || code == ENOTDIR || code == ELOOP) kind = ErrorKind::kNotFound;
  if (code == EACCES || code == EPERM) kind = ErrorKind::kPermission;
  fail(kind, "cannot {} {}: {}", action, path, std::generic_category().message(code));
}

}  // namespace headrace

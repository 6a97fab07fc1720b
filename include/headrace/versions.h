// The versions of a native data set. Failures are thrown as Error.

#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/location.h"
#include "headrace/progress.h"

namespace headrace {

enum class Operation : uint8_t { kCreate, kAppend, kDeleteRows, kAddColumn };

std::string_view name_of(Operation operation);

struct Commit {
  int64_t version = 0;  // From 1.
  std::string id;
  Operation operation = Operation::kCreate;
  int64_t time = 0;  // Microseconds since 1970, in UTC.
  int64_t rows = 0;
  bool dropped = false;  // By `collect_garbage`, so that it no longer opens.
};

// Empty if the place holds no native data set.
std::optional<int64_t> newest_version(const Location& location);

// The oldest first.
std::vector<Commit> history(const Location& location);

struct Garbage {
  int64_t versions = 0;
  int64_t files = 0;
  uint64_t bytes = 0;
};

// Drops all but the newest `keep` versions, if that is given. Then removes the files that no
// remaining version and no running writer needs.
Garbage collect_garbage(const Location& location, std::optional<int64_t> keep = {});

// Checks every byte of one version, or of all that are not dropped, and finds stored seek points
// anew. Returns a line for each damaged file.
std::vector<std::string> verify(const Location& location, std::optional<int64_t> version = {},
                                const ProgressCallback& progress = {});

}  // namespace headrace

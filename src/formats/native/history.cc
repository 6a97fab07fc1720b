#include "formats/native/catalog.h"
#include "headrace/versions.h"

namespace headrace {

std::optional<int64_t> newest_version(const Location& location) {
  const int64_t version = native::Catalog(location).newest_version();
  return version > 0 ? std::optional(version) : std::nullopt;
}

std::vector<Commit> history(const Location& location) {
  const native::Catalog catalog(location);
  const int64_t newest = catalog.open().commit.version;
  std::vector<Commit> commits;
  for (int64_t version = 1; version <= newest; ++version) {
    commits.push_back(catalog.read(version).commit);
  }
  return commits;
}

}  // namespace headrace

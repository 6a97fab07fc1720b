#pragma once

#include <optional>
#include <string>

#include "formats/native/manifest.h"
#include "headrace/location.h"

namespace headrace::native {

// The files of one native data set, and its versions.
class Catalog {
 public:
  static constexpr std::string_view kVersionFolder = "_headrace";
  static constexpr std::string_view kShardFolder = "shards";
  static constexpr std::string_view kLeaseSuffix = ".lease";

  // `pinned` reads shards through the location's cache.
  explicit Catalog(const Location& location, bool pinned = false);

  [[nodiscard]] const Store& store() const { return *store_; }
  [[nodiscard]] const Store& shard_store() const { return *shard_store_; }
  [[nodiscard]] const std::string& root() const { return root_; }
  [[nodiscard]] std::string version_folder() const;
  [[nodiscard]] std::string shard_folder() const;
  [[nodiscard]] std::string manifest_path(int64_t version) const;
  // A writer names all its files after its lease: `writer`, a hyphen, and more.
  [[nodiscard]] std::string lease_path(std::string_view writer) const;
  [[nodiscard]] std::string shard_path(std::string_view name) const;

  // Whether the folder is a native data set, or the start of one.
  [[nodiscard]] bool exists() const;
  // 0 if there is none.
  [[nodiscard]] int64_t newest_version() const;
  // It may be a dropped one.
  [[nodiscard]] Manifest read(int64_t version) const;
  // The newest by default. Throws Error if there is no such version, or if it is dropped.
  [[nodiscard]] Manifest open(std::optional<int64_t> version = {}) const;

 private:
  [[nodiscard]] bool has_manifest(int64_t version) const;
  [[nodiscard]] int64_t newest_by_search() const;

  std::shared_ptr<const Store> store_;
  std::shared_ptr<const Store> shard_store_;
  std::string root_;
};

}  // namespace headrace::native

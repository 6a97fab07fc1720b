#pragma once

#include <concepts>
#include <memory>
#include <optional>
#include <string>

#include "headrace/cache.h"
#include "headrace/progress.h"
#include "headrace/store.h"

namespace headrace {

// What is left empty comes from the AWS_* variables and from the files in ~/.aws.
struct StorageOptions {
  std::string endpoint_url = {};
  std::string region = {};
  std::string profile = {};
  std::string addressing_style = {};  // "path", "virtual" or "auto".
  bool anonymous = false;
  std::string ca_bundle = {};  // A file of certificates, in place of the system's.
  // How long a request is tried again through faults of the network or the server.
  double retry_seconds = 120;
  CacheOptions cache = {};
};

// A path, or a URL of s3://, http:// or https://, with the store that holds it.
class Location {
 public:
  // Makes no request. Throws Error if the text or the options can name no place.
  Location(const std::string& text, const StorageOptions& options);
  template <std::convertible_to<std::string> Text>
  Location(const Text& text) : Location(text, {}) {}  // NOLINT(*-explicit-*)

  // For a store of the caller's own.
  Location(std::shared_ptr<const Store> store, std::string path)
      : path_(std::move(path)),
        store_(std::move(store)),
        pinned_store_(store_),
        options_{.cache = {.size = 0}} {}

  // Another path of the same store.
  [[nodiscard]] Location at(std::string path) const {
    Location other = *this;
    other.path_ = std::move(path);
    return other;
  }
  // The same place, where `store` stands in for `store()`.
  [[nodiscard]] Location through(std::shared_ptr<const Store> store) const {
    Location other = *this;
    other.store_ = std::move(store);
    return other;
  }
  // Any other place.
  [[nodiscard]] Location with_settings(const std::string& text) const { return {text, options_}; }

  // Absolute, so that it is the same wherever the process goes. It has no final slash, and none of
  // a URL's password and query, so it may be shown.
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] const std::shared_ptr<const Store>& store() const { return store_; }
  // For objects that never change. A remote one is kept in the disk cache, and to read it after it
  // has been replaced is an error.
  [[nodiscard]] const std::shared_ptr<const Store>& pinned_store() const { return pinned_store_; }
  [[nodiscard]] const CacheOptions& cache() const { return options_.cache; }

 private:
  std::string path_;
  std::shared_ptr<const Store> store_;
  std::shared_ptr<const Store> pinned_store_;
  StorageOptions options_;
};

struct Credentials {
  std::string key_id;
  std::string secret;
  std::string token;  // Of a session, or empty.
};

// Asked for S3's credentials if neither the variables nor the files hold keys, and again every few
// seconds. Any thread may call it. It returns nothing if it knows none, and throws only Error.
using CredentialChain = std::optional<Credentials> (*)(const std::string& profile);
void set_credential_chain(CredentialChain chain);

}  // namespace headrace

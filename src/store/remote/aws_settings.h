#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "headrace/location.h"

namespace headrace {

// The options, filled in from the variables and files that AWS's own tools read. The variables are
// read once, when it is made. Safe to call from many threads.
class AwsSettings {
 public:
  // Throws Error if the profile that is asked for does not exist.
  explicit AwsSettings(const StorageOptions& given);

  [[nodiscard]] const StorageOptions& options() const { return options_; }
  // Empty for none. They are looked up again every few seconds, so that renewed ones are found.
  [[nodiscard]] std::optional<Credentials> credentials() const;
  // Makes the next call look them up.
  void expire() const;

 private:
  using Profile = std::map<std::string, std::string>;

  [[nodiscard]] Profile read_profile() const;
  [[nodiscard]] std::optional<Credentials> look_up() const;

  StorageOptions options_;
  bool names_profile_;  // Which then comes before the variables' keys.
  Credentials from_variables_;
  std::filesystem::path credentials_file_;
  std::filesystem::path config_file_;

  mutable std::mutex mutex_;
  mutable std::optional<Credentials> credentials_;
  mutable double due_ = 0;  // 0 if those above must not be used.
};

}  // namespace headrace

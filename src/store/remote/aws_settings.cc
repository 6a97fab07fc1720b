#include "store/remote/aws_settings.h"

#include <atomic>
#include <fstream>
#include <limits>

#include "base/clock.h"
#include "base/environment.h"
#include "base/fail.h"
#include "base/forking.h"
#include "base/text.h"

namespace headrace {
namespace {

constexpr double kRefreshSeconds = 5;

std::atomic<CredentialChain> credential_chain = nullptr;

// Adds the keys that `into` lacks. An indented one belongs to the key above it, as "s3.name".
void read_section(const std::filesystem::path& path, std::string_view wanted,
                  std::map<std::string, std::string>& into) {
  std::ifstream file(path);
  bool inside = false;
  std::string parent;
  for (std::string line; std::getline(file, line);) {
    std::string_view text = line;
    text = without_byte_order_mark(text);
    text = trimmed(text);
    const size_t equals = text.find('=');
    if (text.starts_with('[')) {
      inside = trimmed(text.substr(1, text.find(']') - 1)) == wanted;
      if (inside) into.try_emplace("[]");
      parent.clear();
    } else if (inside && equals != std::string_view::npos && text.find_first_of("#;") != 0) {
      const std::string key = lower_case(trimmed(text.substr(0, equals)));
      const std::string_view value = trimmed(text.substr(equals + 1));
      if (line.find_first_of(" \t") != 0) parent.clear();
      into.try_emplace(parent + key, value);
      if (value.empty()) parent = key + '.';
    }
  }
}

void fill(std::string& setting, const std::string& other) {
  if (setting.empty()) setting = other;
}

std::filesystem::path aws_file(const char* name, const char* usual) {
  const std::string given = variable({name});
  const std::filesystem::path home = variable({"HOME"});
  if (given.starts_with("~/")) return home / given.substr(2);
  return given.empty() ? home / ".aws" / usual : std::filesystem::path(given);
}

}  // namespace

void set_credential_chain(CredentialChain chain) { credential_chain = chain; }

AwsSettings::AwsSettings(const StorageOptions& given)
    : options_(given),
      names_profile_(!given.profile.empty()),
      from_variables_{variable({"AWS_ACCESS_KEY_ID"}), variable({"AWS_SECRET_ACCESS_KEY"}),
                      variable({"AWS_SESSION_TOKEN", "AWS_SECURITY_TOKEN"})},
      credentials_file_(aws_file("AWS_SHARED_CREDENTIALS_FILE", "credentials")),
      config_file_(aws_file("AWS_CONFIG_FILE", "config")) {
  fill(options_.profile, variable({"AWS_PROFILE", "AWS_DEFAULT_PROFILE"}));
  Profile profile = read_profile();
  if (profile.empty() && !options_.profile.empty() && options_.profile != "default") {
    fail_argument("the AWS profile '{}' is in neither {} nor {}", options_.profile,
                  credentials_file_.string(), config_file_.string());
  }
  if (!options_.anonymous && from_variables_.key_id.empty() != from_variables_.secret.empty()) {
    fail_argument("only one of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY is set");
  }
  fill(options_.endpoint_url, variable({"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"}));
  Profile services;
  read_section(config_file_, "services " + profile["services"], services);
  fill(options_.endpoint_url, services["s3.endpoint_url"]);
  fill(options_.endpoint_url, profile["endpoint_url"]);
  fill(options_.region, variable({"AWS_REGION", "AWS_DEFAULT_REGION"}));
  fill(options_.region, profile["region"]);
  fill(options_.region, "us-east-1");
  fill(options_.addressing_style, profile["s3.addressing_style"]);
  fill(options_.addressing_style, "auto");
  fill(options_.ca_bundle, variable({"AWS_CA_BUNDLE"}));
  fill(options_.ca_bundle, profile["ca_bundle"]);
}

AwsSettings::Profile AwsSettings::read_profile() const {
  const std::string name = options_.profile.empty() ? "default" : options_.profile;
  Profile profile;
  read_section(credentials_file_, name, profile);
  read_section(config_file_, "profile " + name, profile);
  if (name == "default") read_section(config_file_, name, profile);
  return profile;
}

std::optional<Credentials> AwsSettings::look_up() const {
  if (options_.anonymous) return std::nullopt;
  if (!names_profile_ && !from_variables_.key_id.empty()) return from_variables_;
  // The keys of a profile with a role serve only to assume it.
  if (Profile profile = read_profile();
      profile.contains("aws_secret_access_key") && !profile.contains("role_arn")) {
    return Credentials{profile["aws_access_key_id"], profile["aws_secret_access_key"],
                       profile["aws_session_token"]};
  }
  const CredentialChain chain = credential_chain;
  return chain != nullptr ? chain(options_.profile) : std::nullopt;
}

// No thread waits for another here, since that one may be waiting for the host's lock.
std::optional<Credentials> AwsSettings::credentials() const {
  bool have_some = false;
  {
    const ForkSafeLock lock(mutex_);
    if (now() < due_) return credentials_;
    // After a long pause they may have expired.
    have_some = due_ > 0 && now() < due_ + kRefreshSeconds;
    if (have_some) due_ = now() + kRefreshSeconds;
  }
  std::optional<Credentials> found;
  try {
    found = look_up();
  } catch (const Error&) {
    if (!have_some) throw;
  }
  const ForkSafeLock lock(mutex_);
  if (found) credentials_ = std::move(found);
  due_ = credentials_ ? now() + kRefreshSeconds : std::numeric_limits<double>::infinity();
  return credentials_;
}

void AwsSettings::expire() const {
  const ForkSafeLock lock(mutex_);
  due_ = 0;
}

}  // namespace headrace

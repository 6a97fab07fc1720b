#include "headrace/location.h"

#include <filesystem>

#include "base/fail.h"
#include "store/pinned_store.h"
#include "store/remote/http_store.h"
#include "store/remote/s3_store.h"
#include "store/remote/url.h"

namespace headrace {

Location::Location(const std::string& text, const StorageOptions& options) : options_(options) {
  if (text.empty()) fail_argument("the path is empty");
  if (text.find('\0') != std::string::npos) fail_argument("the path has a null character");
  if (!(options.retry_seconds >= 0)) fail_argument("retry_seconds must not be negative");
  const std::string scheme = scheme_of(text);
  std::error_code ignored;
  if (scheme == "s3") {
    path_ = "s3" + text.substr(scheme.size());
    store_ = s3_store(path_, options);
  } else if (scheme == "http" || scheme == "https") {
    const Url url = parse_url(text);
    path_ = url.origin + url.path;
    store_ = http_store(url, options);
  } else if (scheme.empty() || std::filesystem::exists(text, ignored)) {
    path_ = std::filesystem::absolute(text);
    store_ = file_store();
  } else {
    fail_argument("{}:// is not supported; give a local path, or s3://, http:// or https://",
                  scheme);
  }
  while (path_.size() > 1 && path_.ends_with('/')) path_.pop_back();
  if (options_.cache.owner.empty()) options_.cache.owner = path_;
  pinned_store_ = store_->remote() ? pinned(store_, open_disk_cache(options_.cache)) : store_;
}

}  // namespace headrace

#pragma once

#include <memory>
#include <string>

#include "headrace/location.h"

namespace headrace {

// The bucket of `url`. Paths are "s3://bucket/key", with nothing encoded. A folder is a prefix.
std::shared_ptr<const Store> s3_store(const std::string& url, const StorageOptions& options);

}  // namespace headrace

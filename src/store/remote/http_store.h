#pragma once

#include <memory>

#include "headrace/location.h"
#include "store/remote/url.h"

namespace headrace {

// Reads from the server of `root`, with its password and query. Paths are URLs, in which whatever
// goes beyond `root` is not encoded. A folder is listed by the links of its index page.
std::shared_ptr<const Store> http_store(const Url& root, const StorageOptions& options);

}  // namespace headrace

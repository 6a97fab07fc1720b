#pragma once

#include "store/remote/bucket.h"

namespace headrace {

// One request for a small object, and parts that go up side by side for a large one.
std::unique_ptr<Store::Upload> upload_object(std::shared_ptr<const Bucket> bucket,
                                             std::string path);

}  // namespace headrace

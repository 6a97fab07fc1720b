#pragma once

#include <memory>
#include <string>

#include "headrace/dataset.h"
#include "headrace/store.h"

namespace headrace {

// A folder of images, or of class folders, in the order of torchvision's ImageFolder.
Dataset open_folder(std::shared_ptr<const Store> store, const std::string& path,
                    const OpenOptions& options);

}  // namespace headrace

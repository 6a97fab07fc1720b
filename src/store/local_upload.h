#pragma once

#include <memory>
#include <string>

#include "headrace/store.h"

namespace headrace {

// The writing half of the file store; see Store for the contracts.
std::unique_ptr<Store::Upload> upload_file(std::string path, std::string draft);
std::unique_ptr<Store::Lease> try_lease_file(const std::string& path);
bool make_durable_folder(const std::string& path);

}  // namespace headrace

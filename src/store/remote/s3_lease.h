#pragma once

#include "store/remote/bucket.h"

namespace headrace {

// A lease is an object that names its holder, who writes it anew every 30 seconds. It is free once
// it is five minutes old by the server's clock, or if its holder ran on this host and has ended.
// Throws Error if the server ignores the conditions of a write.
std::unique_ptr<Store::Lease> try_lease_object(std::shared_ptr<const Bucket> bucket,
                                               const std::string& path);

}  // namespace headrace

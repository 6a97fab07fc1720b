#pragma once

#include <ctime>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/bytes.h"
#include "headrace/location.h"

namespace headrace {

// A request to S3 in its canonical form: encoded, and with the query sorted.
struct Signable {
  std::string_view method;
  std::string_view host;
  std::string_view path;
  std::string_view query;
  std::string_view body_hash;
};

// In hexadecimal.
std::string sha256(ByteView bytes);

// The headers of AWS Signature Version 4.
std::vector<std::string> signature_headers(const Signable& request, const Credentials& credentials,
                                           std::string_view region, std::time_t time);

}  // namespace headrace

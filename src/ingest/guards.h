#pragma once

#include <sys/socket.h>

#include <string>
#include <string_view>

namespace headrace {

// Empty unless it is of IPv4 or IPv6.
std::string address_text(const sockaddr& address);

// The directive of one X-Robots-Tag header that asks us to leave an image alone, or empty.
std::string opt_out_in(std::string_view header);

}  // namespace headrace

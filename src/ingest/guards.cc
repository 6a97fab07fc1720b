// What may be fetched, as pure functions.

#include "ingest/guards.h"

#include <arpa/inet.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <span>

#include "base/text.h"
#include "headrace/ingest.h"

namespace headrace {
namespace {

struct Network {
  std::array<uint8_t, 12> prefix;
  size_t bits;

  [[nodiscard]] bool holds(std::span<const uint8_t> address) const {
    const size_t whole = bits / 8;
    return std::ranges::equal(address.first(whole), std::span(prefix).first(whole)) &&
           (bits % 8 == 0 || (address[whole] ^ prefix[whole]) >> (8 - bits % 8) == 0);
  }
};

bool in_any(std::span<const uint8_t> address, std::initializer_list<Network> networks) {
  return std::ranges::any_of(networks, [&](const Network& each) { return each.holds(address); });
}

// IANA's special-purpose blocks, multicast, and the address at which Azure's hosts serve their
// guests.
bool is_public_v4(std::span<const uint8_t> address) {
  return !in_any(address, {{{0}, 8},
                           {{10}, 8},
                           {{100, 64}, 10},
                           {{127}, 8},
                           {{168, 63, 129, 16}, 32},
                           {{169, 254}, 16},
                           {{172, 16}, 12},
                           {{192, 0, 0}, 24},
                           {{192, 0, 2}, 24},
                           {{192, 88, 99}, 24},
                           {{192, 168}, 16},
                           {{198, 18}, 15},
                           {{198, 51, 100}, 24},
                           {{203, 0, 113}, 24},
                           {{224}, 3}});
}

bool is_public_v6(std::span<const uint8_t> address) {
  // Mapped and translated addresses end in one of IPv4.
  if (in_any(address,
             {{{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xFF, 0xFF}, 96}, {{0, 0x64, 0xFF, 0x9B}, 96}}))
    return is_public_v4(address.last(4));
  // Global unicast, less its tunnels and its examples.
  return in_any(address, {{{0x20}, 3}}) &&
         !in_any(
             address,
             {{{0x20, 1}, 23}, {{0x20, 1, 0x0D, 0xB8}, 32}, {{0x20, 2}, 16}, {{0x3F, 0xFF}, 20}});
}

}  // namespace

bool is_public_address(const std::string& text) {
  std::array<uint8_t, 16> address{};
  if (inet_pton(AF_INET, text.c_str(), address.data()) == 1) return is_public_v4(address);
  return inet_pton(AF_INET6, text.c_str(), address.data()) == 1 && is_public_v6(address);
}

std::string address_text(const sockaddr& address) {
  std::array<char, INET6_ADDRSTRLEN> text{};
  if (address.sa_family == AF_INET)
    inet_ntop(AF_INET, &reinterpret_cast<const sockaddr_in&>(address).sin_addr, text.data(),
              text.size());
  if (address.sa_family == AF_INET6)
    inet_ntop(AF_INET6, &reinterpret_cast<const sockaddr_in6&>(address).sin6_addr, text.data(),
              text.size());
  return text.data();
}

// The name of a robot and a colon limit the directives after them to that robot.
std::string opt_out_in(std::string_view header) {
  const std::string lower = lower_case(header);
  bool for_us = true;
  for (std::string_view rest = lower; !rest.empty();) {
    const size_t end = std::min(rest.find_first_of(",; \t:"), rest.size());
    const std::string_view word = rest.substr(0, end);
    const bool names = trimmed(rest.substr(end)).starts_with(':');
    rest.remove_prefix(std::min(end + 1, rest.size()));
    if (word.empty() || std::isdigit(static_cast<unsigned char>(word.back())) != 0)
      continue;  // A time.
    if (names && (word.starts_with("max-") || word == "unavailable_after")) {
      rest.remove_prefix(std::min(rest.find(','), rest.size()));  // Its value may be "none".
    } else if (names) {
      for_us = word == "headrace" || word == "*";
    } else if (for_us && (word == "noai" || word == "noimageai" || word == "noindex" ||
                          word == "noimageindex" || word == "none")) {
      return std::string(word);
    }
  }
  return {};
}

}  // namespace headrace

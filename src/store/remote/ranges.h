// What reading over HTTP has in common, whoever serves it.

#pragma once

#include <string_view>

#include "headrace/store.h"
#include "store/remote/http_client.h"

namespace headrace {

// Makes a request ask for an extent, which is not empty.
void ask_for(const Extent& extent, Request& request);
// kAgainLater for a part with fewer bytes than its own header names.
HttpClient::Verdict judge_range(const Reply& reply);
// The bytes of the extent in a reply of 200, 206 or 416, which then live in `out`. Throws Error if
// they are not those of its place and version.
ByteView bytes_in(Reply&& reply, const Extent& extent, std::string_view server,
                  Scratch<uint8_t>& out);

// The same for one version of an object, whether a listing or a reply names it.
uint64_t stamp_of(std::string_view server, std::string_view tag, uint64_t size);
Store::Status status_in(const Reply& reply, std::string_view server);

}  // namespace headrace

#include "store/remote/ranges.h"

#include "base/fail.h"
#include "base/hash.h"
#include "base/text.h"

namespace headrace {
namespace {

constexpr int kPartialContent = 206;
constexpr int kRangeNotSatisfiable = 416;

// From "bytes first-last/total", in which a star may stand for either side.
struct ContentRange {
  std::optional<uint64_t> first;
  std::optional<uint64_t> last;
  std::optional<uint64_t> total;

  explicit ContentRange(const Reply& reply) {
    std::string_view text = reply.header("content-range");
    text.remove_prefix(text.find(' ') + 1);
    const size_t dash = text.find('-');
    const size_t slash = text.find('/');
    first = integer_in(text.substr(0, dash));
    last = integer_in(text.substr(dash + 1, slash - dash - 1));
    total = integer_in(text.substr(slash + 1));
  }
};

[[noreturn]] void fail_served(const Extent& extent, std::string_view why) {
  throw StoreError(ErrorKind::kIo, fmt::format("cannot read {}: {}", extent.path, why));
}

}  // namespace

void ask_for(const Extent& extent, Request& request) {
  if (extent.size == Extent::kToEnd) {
    if (extent.offset > 0)
      request.headers.push_back(fmt::format("Range: bytes={}-", extent.offset));
    return;
  }
  if (extent.size > kMaxReadSize) {
    fail_data("{} bytes are over the limit of {}", extent.size, kMaxReadSize);
  }
  request.expected = extent.size;
  request.headers.push_back(
      fmt::format("Range: bytes={}-{}", extent.offset, extent.offset + extent.size - 1));
}

HttpClient::Verdict judge_range(const Reply& reply) {
  const ContentRange range(reply);
  const bool cut = reply.status == kPartialContent && !reply.too_large && range.first &&
                   range.last && reply.body.size() <= *range.last - *range.first;
  return cut ? HttpClient::Verdict::kAgainLater : HttpClient::Verdict::kFinal;
}

ByteView bytes_in(Reply&& reply, const Extent& extent, std::string_view server,
                  Scratch<uint8_t>& out) {
  const bool to_end = extent.size == Extent::kToEnd;
  if (reply.too_large && to_end) fail_data("it is over the limit of {} bytes", kMaxReadSize);
  if (reply.too_large) {
    fail_served(extent, "the server ignores Range and sends all of it; use one that serves ranges");
  }
  if (reply.status == kRangeNotSatisfiable) {
    if (to_end) return {};
    if (extent.stamp != 0) fail_served(extent, "it is cut short, or was replaced by a shorter one");
    fail_data("{} ends early, before byte {}", extent.path, extent.offset + extent.size);
  }
  if (extent.stamp != 0 && extent.stamp != status_in(reply, server).stamp) {
    fail_served(extent, "it has been replaced since it was opened; open the data set again");
  }
  const ContentRange range(reply);
  const bool partial = reply.status == kPartialContent;
  if (partial && range.first != extent.offset) fail_served(extent, "the server sent another range");
  out = std::move(reply.body);
  const ByteView rest =
      ByteView(out.span()).subspan(partial ? 0 : std::min<uint64_t>(extent.offset, out.size()));
  const uint64_t end = partial ? extent.offset + rest.size() : out.size();
  if (!to_end && rest.size() >= extent.size) return rest.first(extent.size);
  if (partial && range.total != end) fail_served(extent, "the server sent a part of the range");
  if (!to_end) fail_data("{} ends early, at byte {}", extent.path, end);
  return rest;
}

uint64_t stamp_of(std::string_view server, std::string_view tag, uint64_t size) {
  if (tag.starts_with("W/")) tag.remove_prefix(2);
  if (tag.size() >= 2 && tag.starts_with('"')) tag = tag.substr(1, tag.size() - 2);
  return hash64(bytes_of(tag), hash64(bytes_of(server), size)) | 1;
}

Store::Status status_in(const Reply& reply, std::string_view server) {
  const uint64_t size = ContentRange(reply).total.value_or(
      integer_in(reply.header("content-length")).value_or(reply.body.size()));
  const std::string_view tag = reply.header("etag");
  const std::optional<int64_t> modified = reply.time_in("last-modified");
  // A time tells whole seconds, so one that has just passed may yet get another version.
  const bool settled = modified && reply.time_in("date").value_or(0) >= *modified + 2;
  return {size, stamp_of(server, tag.empty() ? reply.header("last-modified") : tag, size),
          !tag.empty() || settled};
}

}  // namespace headrace

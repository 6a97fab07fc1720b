#include "headrace/store.h"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "base/fail.h"

namespace headrace {
namespace {

[[noreturn]] void fail_read_only(const std::string& path) {
  fail(ErrorKind::kPermission, "cannot write {}: only disks and S3 can be written", path);
}

}  // namespace

ByteView Store::read_newest(const Extent& extent, Scratch<uint8_t>& out, Status& version) const {
  version = status(extent.path);
  return read(extent.in(version.stamp), out);
}

void Store::read_many(std::span<const Extent> extents, const Delivery& deliver) const {
  // Wide enough for the headers of a tar file, and for the pages of a small shard.
  constexpr uint64_t kMaxGap = uint64_t{4} << 10;
  constexpr uint64_t kMaxMerged = uint64_t{8} << 20;
  std::vector<size_t> order(extents.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t i) {
    return std::tie(extents[i].path, extents[i].stamp, extents[i].offset);
  });
  Scratch<uint8_t> room;
  for (auto first = order.begin(); first != order.end();) {
    Extent merged = extents[*first];
    auto last = first + 1;
    for (; last != order.end() && merged.size <= kMaxMerged; ++last) {
      const Extent& next = extents[*last];
      const uint64_t start = next.offset - merged.offset;
      if (next.path != merged.path || next.stamp != merged.stamp || next.size > kMaxMerged ||
          start > merged.size + kMaxGap) {
        break;
      }
      merged.size = std::max(merged.size, start + next.size);
    }
    for (const ByteView bytes = read(merged, room); first != last; ++first) {
      const ByteView rest = bytes.subspan(extents[*first].offset - merged.offset);
      deliver(*first, rest.first(std::min<uint64_t>(rest.size(), extents[*first].size)));
    }
  }
}

std::unique_ptr<Store::Upload> Store::upload(const std::string& path,
                                             const std::string& /*draft*/) const {
  fail_read_only(path);
}

std::unique_ptr<Store::Lease> Store::try_lease(const std::string& path) const {
  fail_read_only(path);
}

bool Store::make_folder(const std::string& path) const { fail_read_only(path); }

std::optional<uint64_t> Store::remove(const std::string& path) const { fail_read_only(path); }

}  // namespace headrace

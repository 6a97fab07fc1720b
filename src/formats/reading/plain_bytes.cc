// The bytes of a file that may be compressed, read from anywhere.

#include <algorithm>

#include "formats/reading/scanner.h"

namespace headrace {

Value plain_bytes(const InputFile& file) {
  const auto room = std::make_shared<Scratch<uint8_t>>();
  ByteView bytes = file.store().read(file.extent(0, file.status.size), *room);
  if (!starts_gzip(bytes))
    return {Value::Kind::kArray, DType::kUint8, {std::ssize(bytes)}, bytes, room};
  const auto plain = std::make_shared<const Bytes>(inflate_value(bytes, file.path));
  return {Value::Kind::kArray, DType::kUint8, {std::ssize(*plain)}, *plain, plain};
}

PlainBytes::PlainBytes(InputFile file, WireReader& index)
    : file_(std::move(file)), restarts_(index.list([&] {
        return Restart{index.get<uint64_t>(), index.get<uint64_t>(), index.get<uint8_t>(),
                       index.text()};
      })) {
  index.require(restarts_.empty() || restarts_[0].plain_offset == 0, "its index has no start");
}

size_t PlainBytes::restart_before(uint64_t offset) const {
  return std::ranges::upper_bound(restarts_, offset, {}, &Restart::plain_offset) -
         restarts_.begin() - 1;
}

bool PlainBytes::restarts_between(uint64_t earlier, uint64_t offset) const {
  constexpr uint64_t kPlainGroupBytes = 400'000;
  return compressed() ? restart_before(earlier) != restart_before(offset)
                      : offset - earlier >= kPlainGroupBytes;
}

// The stored bytes are read from restart to restart, so that the cache sees the same extents.
ByteView PlainBytes::read(uint64_t offset, uint64_t size, Scratch<uint8_t>& room) const {
  if (!compressed()) return file_.store().read(file_.extent(offset, size), room);
  if (size > kMaxReadSize) fail_data("{} bytes are over the limit of {}", size, kMaxReadSize);
  const size_t first = restart_before(offset);
  std::optional<Inflater> inflater;
  Scratch<uint8_t> stored_room;
  Scratch<uint8_t> passed;
  std::span<uint8_t> out(room.reset(size), size);
  uint64_t to_pass = offset - restarts_[first].plain_offset;
  uint64_t at = restarts_[first].stored_offset - (first > 0 ? 1 : 0);
  for (size_t next = first + 1; !out.empty();) {
    while (next < restarts_.size() && restarts_[next].stored_offset <= at + 1) ++next;
    // A group ends a little after the next restart.
    const uint64_t end =
        next < restarts_.size() ? restarts_[next].stored_offset : file_.status.size;
    const uint64_t most =
        next == first + 1 ? uint64_t{64} << 20 : std::max<uint64_t>(out.size(), 64 << 10);
    if (at >= end) fail_data("{} ends early, at byte {}", file_.path, at);
    ByteView in = file_.store().read(file_.extent(at, std::min(end - at, most)), stored_room);
    at += in.size();
    if (!inflater && first == 0) inflater.emplace(file_.path);
    if (!inflater) {
      inflater.emplace(file_.path, restarts_[first], in[0]);
      in = in.subspan(1);
    }
    for (bool full = true; to_pass > 0 && full;) {
      const size_t step = std::min<size_t>(to_pass, 1 << 20);
      std::span<uint8_t> unused(passed.reset(step), step);
      inflater->run(in, unused);
      to_pass -= step - unused.size();
      full = unused.empty();
    }
    if (to_pass == 0) inflater->run(in, out);
  }
  return room.span();
}

}  // namespace headrace

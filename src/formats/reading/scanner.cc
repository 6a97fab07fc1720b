#include "formats/reading/scanner.h"

#include <algorithm>

#include "base/waiting.h"

namespace headrace {
namespace {

constexpr uint64_t kLeastChunk = 4096;
constexpr uint64_t kLocalChunk = uint64_t{1} << 20;
constexpr uint64_t kRemoteChunk = uint64_t{8} << 20;

bool starts_zlib(ByteView bytes) {
  return bytes.size() >= 2 && (bytes[0] & 0x8F) == Z_DEFLATED &&
         (bytes[0] << 8 | bytes[1]) % 31 == 0;
}

}  // namespace

Scanner::Scanner(const InputFile& file, std::atomic<int64_t>& done, bool (*is_plain)(ByteView))
    : file_(file), done_(done) {
  stored_ = read_stored(0, stored_room_);
  if (is_plain != nullptr ? !is_plain(stored_) && (starts_gzip(stored_) || starts_zlib(stored_))
                          : starts_gzip(stored_)) {
    inflater_.emplace(file.path);
    restarts_.emplace_back();
  } else {
    buffer_ = std::move(stored_room_);
    ahead_ = std::exchange(stored_, {});
  }
}

// Past the cache, which would keep the chunks in vain.
ByteView Scanner::read_stored(uint64_t wanted, Scratch<uint8_t>& room) {
  check_interrupt();
  const Store& store = *file_.location.store();
  chunk_ = store.remote() ? std::clamp(8 * chunk_, kRemoteChunk / 64, kRemoteChunk)
                          : std::clamp(2 * chunk_, kLeastChunk, kLocalChunk);
  const uint64_t size = std::min(std::max(wanted, chunk_), file_.status.size - stored_offset_);
  const ByteView bytes = store.read({file_.path, stored_offset_, size, file_.status.stamp}, room);
  stored_offset_ += size;
  done_ += static_cast<int64_t>(size);
  return bytes;
}

// Returns false at the end of the file.
bool Scanner::fill(size_t wanted) {
  const size_t kept = ahead_.size();
  if (!inflater_ && stored_offset_ == file_.status.size) return false;
  if (!inflater_ && kept == 0) {
    ahead_ = read_stored(wanted, buffer_);
    return true;
  }
  if (kept > 0) std::memmove(buffer_.data(), ahead_.data(), kept);
  buffer_.resize(kept);
  if (!inflater_) {
    const ByteView more = read_stored(wanted - kept, stored_room_);
    std::ranges::copy(more, buffer_.resize(kept + more.size()) + kept);
    ahead_ = buffer_.span();
    return true;
  }
  // It grows with what the file gives, not with what its records claim.
  buffer_.resize(kept + std::max<size_t>(kept, kLocalChunk / 4));
  std::span<uint8_t> room = buffer_.span().subspan(kept);
  for (inflater_->run(stored_, room, &restarts_);
       !room.empty() && stored_offset_ < file_.status.size;) {
    stored_ = read_stored(0, stored_room_);
    inflater_->run(stored_, room, &restarts_);
  }
  ahead_ = buffer_.span().first(buffer_.size() - room.size());
  if (ahead_.size() == kept) inflater_->check_end();
  return ahead_.size() > kept;
}

ByteView Scanner::peek(size_t count) {
  while (ahead_.size() < count && fill(count)) {
  }
  return ahead_;
}

ByteView Scanner::take(uint64_t count) {
  if (count > kMaxReadSize) {
    fail_at(offset_,
            fmt::format("a record of {} bytes is over the limit of {}", count, kMaxReadSize));
  }
  if (!inflater_ && count > file_.status.size - offset_) fail_cut(offset_, file_.status.size);
  if (peek(count).size() < count) fail_cut(offset_, offset_ + ahead_.size());
  offset_ += count;
  return std::exchange(ahead_, ahead_.subspan(count)).first(count);
}

void Scanner::skip(uint64_t count) {
  const uint64_t start = offset_;
  if (!inflater_ && count > ahead_.size()) {
    if (count > file_.status.size - offset_) fail_cut(start, file_.status.size);
    offset_ += count;
    const uint64_t jump = offset_ - std::exchange(stored_offset_, offset_);
    done_ += static_cast<int64_t>(jump);
    if (!file_.store().remote() && jump > kLeastChunk) chunk_ = 0;
    ahead_ = {};
    return;
  }
  while (count > 0) {
    if (peek(1).empty()) fail_cut(start, offset_);
    count -= take(std::min<uint64_t>(count, ahead_.size())).size();
  }
}

void Scanner::fail_cut(uint64_t start, uint64_t end) const {
  fail_data("{} is cut off at byte {}{}, inside what starts at byte {}", file_.path, end,
            inflater_ ? " of its inflated data" : "", start);
}

void Scanner::fail_at(uint64_t offset, std::string_view what) const {
  fail_data("{} is damaged at byte {}{}: {}", file_.path, offset,
            inflater_ ? " of its inflated data" : "", what);
}

Bytes Scanner::begin_index() const {
  Bytes index;
  put_list(index, restarts_, [](Bytes& out, const Restart& restart) {
    put<uint64_t>(out, restart.plain_offset);
    put<uint64_t>(out, restart.stored_offset);
    put<uint8_t>(out, restart.bits);
    put_text(out, restart.window);
  });
  return index;
}

}  // namespace headrace

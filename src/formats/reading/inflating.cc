#include "formats/reading/inflating.h"

#include <algorithm>

#include "base/fail.h"
#include "headrace/input.h"

namespace headrace {
namespace {

constexpr int kAnyHeader = 32 + MAX_WBITS;
constexpr uint64_t kRestartBytes = uint64_t{4} << 20;
constexpr size_t kMaxStep = size_t{1} << 30;

}  // namespace

Inflater::Inflater(std::string name) : name_(std::move(name)) { begin(kAnyHeader); }

Inflater::Inflater(std::string name, const Restart& restart, uint8_t byte_before)
    : name_(std::move(name)),
      stored_(restart.stored_offset),
      plain_(restart.plain_offset),
      raw_(true) {
  begin(-MAX_WBITS);
  const int bits = restart.bits & 7;
  inflatePrime(&stream_, bits, byte_before >> (8 - bits));
  inflateSetDictionary(&stream_, bytes_of(restart.window).data(),
                       static_cast<uInt>(restart.window.size()));
}

void Inflater::begin(int window_bits) {
  if (inflateInit2(&stream_, window_bits) != Z_OK) throw std::bad_alloc();
}

void Inflater::run(ByteView& in, std::span<uint8_t>& out, std::vector<Restart>* restarts) {
  while (!out.empty()) {
    // Tapes and some writers pad with zeros.
    while (!in.empty() && (trailer_left_ > 0 || (between_members_ && in[0] == 0))) {
      trailer_left_ -= std::min<size_t>(trailer_left_, 1);
      in = in.subspan(1);
      ++stored_;
    }
    if (between_members_ && in.empty()) return;
    if (std::exchange(between_members_, false)) inflateReset2(&stream_, kAnyHeader);
    stream_.next_in = const_cast<uint8_t*>(in.data());  // NOLINT(*-const-cast)
    stream_.avail_in = static_cast<uInt>(std::min(in.size(), kMaxStep));
    stream_.next_out = out.data();
    stream_.avail_out = static_cast<uInt>(std::min(out.size(), kMaxStep));
    const int result = inflate(&stream_, restarts != nullptr ? Z_BLOCK : Z_NO_FLUSH);
    const size_t taken = stream_.next_in - in.data();
    const size_t given = stream_.next_out - out.data();
    in = in.subspan(taken);
    out = out.subspan(given);
    stored_ += taken;
    plain_ += given;
    if (result == Z_MEM_ERROR) throw std::bad_alloc();
    if (result == Z_BUF_ERROR) return;
    if (result != Z_OK && result != Z_STREAM_END) {
      fail_data("{} is damaged near byte {}: {}", name_, stored_,
                stream_.msg != nullptr ? stream_.msg : "it does not inflate");
    }
    if (plain_ > inflation_limit(stored_)) {
      fail_data("{} inflates past the limit: {} bytes from its first {}", name_, plain_, stored_);
    }
    if (result == Z_STREAM_END) {
      between_members_ = true;
      if (std::exchange(raw_, false)) trailer_left_ = 8;
    } else if (restarts != nullptr) {
      note_restart(*restarts);
    }
  }
}

void Inflater::note_restart(std::vector<Restart>& restarts) {
  constexpr int kBetweenBlocks = 128;
  constexpr int kInLastBlock = 64;
  if ((stream_.data_type & (kBetweenBlocks | kInLastBlock)) != kBetweenBlocks ||
      plain_ < restarts.back().plain_offset + kRestartBytes) {
    return;
  }
  std::string window(size_t{1} << MAX_WBITS, '\0');
  uInt size = 0;
  inflateGetDictionary(&stream_, reinterpret_cast<uint8_t*>(window.data()), &size);
  window.resize(size);
  restarts.push_back({plain_, stored_, stream_.data_type & 7, std::move(window)});
}

void Inflater::check_end() const {
  if (!between_members_)
    fail_data("{} is cut off at byte {}, inside compressed data", name_, stored_);
}

std::vector<uint8_t> inflate_value(ByteView stored, const std::string& name) {
  Inflater inflater(name);
  std::vector<uint8_t> plain;
  for (size_t size = 0;;) {
    if (size > kMaxReadSize)
      fail_data("{} inflates past the limit of {} bytes", name, kMaxReadSize);
    plain.resize(size + std::max(size / 2, 2 * stored.size()) + 256);
    std::span<uint8_t> room = std::span(plain).subspan(size);
    inflater.run(stored, room);
    size = plain.size() - room.size();
    if (room.empty()) continue;
    inflater.check_end();
    plain.resize(size);
    return plain;
  }
}

}  // namespace headrace

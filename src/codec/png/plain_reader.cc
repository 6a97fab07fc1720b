#include "codec/png/plain_reader.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>

#include <algorithm>
#include <cstring>

#include "base/big_endian.h"
#include "codec/exif.h"
#include "codec/png/unfilter.h"

namespace headrace::png {
namespace {

constexpr std::string_view kSignature = "\x89PNG\r\n\x1A\n";

uint32_t number_at(ByteView bytes, size_t at) { return load_big_endian<uint32_t>(&bytes[at]); }

struct Chunk {
  std::string_view name;  // Empty for one that is cut off or damaged.
  ByteView data;

  [[nodiscard]] bool ancillary() const {
    const auto letter = [](char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; };
    return !name.empty() && name[0] >= 'a' && std::ranges::all_of(name, letter);
  }
};

Chunk take_chunk(ByteView& rest) {
  constexpr size_t kFraming = 12;
  if (rest.size() < kFraming || number_at(rest, 0) > rest.size() - kFraming) return {};
  const ByteView checked = rest.subspan(4, 4 + size_t{number_at(rest, 0)});
  if (crc32_gzip_refl(0, checked.data(), checked.size()) != number_at(rest, 4 + checked.size()))
    return {};
  rest = rest.subspan(checked.size() + 8);
  return {text_of(checked.first(4)), checked.subspan(4)};
}

}  // namespace

PlainReader::PlainReader() = default;
PlainReader::~PlainReader() = default;

bool PlainReader::read_format(ByteView chunk) {
  constexpr std::array<uint8_t, 7> kPixelBytesByColorType = {1, 0, 3, 1, 2, 0, 4};
  if (chunk.size() != 13 || chunk[8] != 8 || chunk[9] >= kPixelBytesByColorType.size() ||
      (chunk[10] | chunk[11] | chunk[12]) != 0) {
    return false;
  }
  pixel_bytes_ = kPixelBytesByColorType[chunk[9]];
  indexed_ = chunk[9] == 3;
  header_ = {checked_image_size(number_at(chunk, 0), number_at(chunk, 4)),
             indexed_ || pixel_bytes_ >= 3 ? 3 : 1,
             {}};
  return pixel_bytes_ > 0;
}

bool PlainReader::read_chunks(ByteView rest) {
  uint8_t* const deflated = deflated_.reset(rest.size());
  size_t size = 0;
  bool needs_palette = indexed_;
  bool has_data = false;
  bool has_exif = false;
  for (Chunk chunk, before;; before = chunk) {
    chunk = take_chunk(rest);
    if (chunk.name == "IDAT") {
      if (needs_palette || (std::exchange(has_data, true) && before.name != "IDAT")) return false;
      std::ranges::copy(chunk.data, deflated + size);
      size += chunk.data.size();
    } else if (chunk.name == "PLTE") {
      const size_t bytes = chunk.data.size();
      if (!std::exchange(needs_palette, false) || bytes == 0 || bytes > sizeof palette_ ||
          bytes % 3 != 0) {
        return false;
      }
      palette_ = {};
      std::memcpy(&palette_, chunk.data.data(), bytes);
    } else if (chunk.name == "eXIf") {
      if (std::exchange(has_exif, true)) return false;
      header_.orientation = exif_orientation(chunk.data);
    } else if (!chunk.ancillary()) {
      deflated_.resize(size);
      return chunk.name == "IEND";
    }
  }
}

bool PlainReader::inflate() {
  if (!inflater_) inflater_ = std::make_unique<inflate_state>();
  inflate_state& state = *inflater_;
  const size_t size = stride() * header_.size.height;
  isal_inflate_init(&state);
  state.crc_flag = ISAL_ZLIB;
  state.next_in = deflated_.data();
  state.avail_in = static_cast<uint32_t>(deflated_.size());
  state.next_out = stored_.reset(size);
  state.avail_out = static_cast<uint32_t>(size);
  if (isal_inflate_stateless(&state) != ISAL_DECOMP_OK || state.avail_out > 0) return false;
  for (size_t row = 0; row < size; row += stride()) {
    if (stored_.data()[row] > kPaeth) return false;
  }
  return true;
}

std::optional<ImageHeader> PlainReader::open(ByteView file) {
  if (!text_of(file).starts_with(kSignature) || file.size() > INT32_MAX) return std::nullopt;
  ByteView rest = file.subspan(kSignature.size());
  const Chunk first = take_chunk(rest);
  const bool plain = first.name == "IHDR" && read_format(first.data) && read_chunks(rest);
  return plain && inflate() ? std::optional(header_) : std::nullopt;
}

void PlainReader::restore_next_row() {
  std::swap(row_, spare_row_);
  unfilter(stored_.data() + next_row_++ * stride(), spare_row_.data(), row_.size(), pixel_bytes_,
           row_.data());
}

void PlainReader::start(const Box& region) {
  region_ = region;
  const size_t size = region.right() * pixel_bytes_;
  std::fill_n(row_.reset(size), size, 0);
  spare_row_.reset(size);
  // The first two filters do not look up.
  next_row_ = region.y;
  while (next_row_ > 0 && stored_.data()[next_row_ * stride()] > kSub) --next_row_;
  while (next_row_ < region.y) restore_next_row();
}

void PlainReader::read_row(const PlaneRow& row) {
  restore_next_row();
  const uint8_t* pixels = row_.data() + region_.x * pixel_bytes_;
  if (indexed_) {
    for (int x = 0; x < region_.width; ++x) {
      for (int c = 0; c < 3; ++c) row[c][x] = palette_[pixels[x]][c];
    }
    return;
  }
  PlaneRow planes = row;
  planes[header_.channels] = spare_row_.data();  // For alpha.
  splitter_.open(pixels, {region_.width, 1}, static_cast<int>(pixel_bytes_));
  splitter_.start({0, 0, region_.width, 1});
  splitter_.read_row(planes);
}

}  // namespace headrace::png

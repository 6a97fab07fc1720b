#include "codec/jpeg/jpeg_decoder.h"

#include "base/hash.h"
#include "codec/jpeg/libjpeg.h"

namespace headrace::jpeg {
namespace {

// The points of a shorter scan are found sooner than they are fetched.
constexpr uint32_t kMinCachedBits = 8 * 4096;

}  // namespace

ImageHeader JpegDecoder::open(ByteView bytes, Cache* seek_cache, ByteView seek_points) {
  stored_points_ = seek_points;
  bytes_ = bytes;
  seek_cache_ = seek_cache;
  header_ = read_header(bytes, frame_);
  return header_;
}

bool JpegDecoder::get_points(const Frame& frame) {
  if (!scan_.load(frame)) return false;
  if (!stored_points_.empty() && unpack(stored_points_, frame, scan_, points_)) return true;
  if (seek_cache_ == nullptr || scan_.bits() < kMinCachedBits) {
    return finder_.find(frame, scan_, points_);
  }
  const Hash128 key = hash128(bytes_, kSeekPointVersion);
  if (unpack(seek_cache_->get(key, cached_points_), frame, scan_, points_)) return true;
  if (!finder_.find(frame, scan_, points_)) return false;
  pack(points_, packed_points_);
  seek_cache_->put(key, packed_points_);
  return true;
}

BandSource* JpegDecoder::source_for(const Frame& frame, const Box& region) {
  if (frame.progressive)
    return progressive_.load(frame, bytes_, mcus_under(frame, region)) ? &progressive_ : nullptr;
  if (!get_points(frame)) return nullptr;
  segments_.prepare(frame, scan_, points_);
  return &segments_;
}

void JpegDecoder::find_seek_points(std::vector<uint8_t>& packed) {
  if (frame_ && frame_->progressive && progressive_.load(*frame_, bytes_, {})) return;
  if (frame_ && !frame_->progressive && get_points(*frame_)) return pack(points_, packed);
  decode_with_libjpeg(bytes_, whole_image_);
}

void JpegDecoder::hand_to_libjpeg() {
  by_region_ = false;
  decode_with_libjpeg(bytes_, whole_image_);
  whole_image_reader_.open(whole_image_.data(), header_.size, header_.channels);
  whole_image_reader_.start(rest_);
}

void JpegDecoder::start(const Box& region) {
  rest_ = region;
  if (!frame_) return hand_to_libjpeg();
  BandSource* source = source_for(*frame_, region);
  if (source == nullptr) return hand_to_libjpeg();
  by_region_ = true;
  region_decoder_.start(*frame_, *source, region);
}

void JpegDecoder::read_row(const PlaneRow& row) {
  if (by_region_ && !region_decoder_.read_row(rest_.y, row)) hand_to_libjpeg();
  if (!by_region_) whole_image_reader_.read_row(row);
  ++rest_.y;
  --rest_.height;
}

}  // namespace headrace::jpeg

#pragma once

#include <optional>
#include <vector>

#include "codec/interleaved.h"
#include "codec/jpeg/point_finder.h"
#include "codec/jpeg/progressive_decoder.h"
#include "codec/jpeg/region_decoder.h"
#include "codec/jpeg/segment_decoder.h"
#include "headrace/cache.h"

namespace headrace::jpeg {

// Decodes only what lies under a region where it can, and leaves all else to libjpeg-turbo. Both
// give the same pixels, so it may change over in the middle of a region.
class JpegDecoder final : public RowReader {
 public:
  ImageHeader open(ByteView bytes, Cache* seek_cache, ByteView seek_points = {});
  void find_seek_points(std::vector<uint8_t>& packed);
  void start(const Box& region) override;
  void read_row(const PlaneRow& row) override;

  // Whether the last row came from our own decoders.
  [[nodiscard]] bool by_region() const { return by_region_; }

 private:
  [[nodiscard]] bool get_points(const Frame& frame);
  [[nodiscard]] BandSource* source_for(const Frame& frame, const Box& region);
  void hand_to_libjpeg();

  ByteView bytes_;
  Cache* seek_cache_ = nullptr;
  ByteView stored_points_;
  ImageHeader header_;
  std::optional<Frame> frame_;
  Box rest_;  // The rows of the region that have not been read.
  bool by_region_ = false;

  Scan scan_;
  SeekPoints points_;
  Scratch<uint8_t> cached_points_;
  std::vector<uint8_t> packed_points_;
  PointFinder finder_;
  SegmentDecoder segments_;
  ProgressiveDecoder progressive_;
  RegionDecoder region_decoder_;
  Scratch<uint8_t> whole_image_;
  InterleavedReader whole_image_reader_;
};

}  // namespace headrace::jpeg

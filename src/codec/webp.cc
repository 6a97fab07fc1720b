#include "codec/webp.h"

#include <webp/decode.h>
#include <webp/demux.h>

#include <algorithm>
#include <memory>

#include "base/fail.h"
#include "codec/exif.h"

namespace headrace {

ImageHeader decode_webp(ByteView bytes, Scratch<uint8_t>& pixels) {
  const WebPData data{bytes.data(), bytes.size()};
  WebPDemuxState state = WEBP_DEMUX_PARSE_ERROR;
  const std::unique_ptr<WebPDemuxer, decltype(&WebPDemuxDelete)> file(
      WebPDemuxPartial(&data, &state), &WebPDemuxDelete);
  if (state == WEBP_DEMUX_PARSE_ERROR) fail_data("cannot decode WebP: its chunks are damaged");
  if (!file || state != WEBP_DEMUX_DONE) fail_data("WebP ends early");

  ImageHeader header{checked_image_size(WebPDemuxGetI(file.get(), WEBP_FF_CANVAS_WIDTH),
                                        WebPDemuxGetI(file.get(), WEBP_FF_CANVAS_HEIGHT)),
                     3,
                     {}};
  WebPChunkIterator exif{};
  if (WebPDemuxGetChunk(file.get(), "EXIF", 1, &exif) != 0) {
    header.orientation = exif_orientation({exif.chunk.bytes, exif.chunk.size});
  }
  WebPIterator frame{};
  if (WebPDemuxGetFrame(file.get(), 1, &frame) == 0) fail_data("WebP has no frame");

  const size_t stride = static_cast<size_t>(header.size.width) * 3;
  const size_t size = stride * header.size.height;
  uint8_t* out = pixels.reset(size);
  // The first frame of an animation need not cover the canvas.
  if (Size{frame.width, frame.height} != header.size) std::fill_n(out, size, 0);
  const size_t offset = frame.y_offset * stride + static_cast<size_t>(frame.x_offset) * 3;
  if (WebPDecodeRGBInto(frame.fragment.bytes, frame.fragment.size, out + offset, size - offset,
                        static_cast<int>(stride)) == nullptr) {
    fail_data("cannot decode WebP: its pixel data is damaged");
  }
  return header;
}

}  // namespace headrace

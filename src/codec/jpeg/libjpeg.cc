#include "codec/jpeg/libjpeg.h"

#include <algorithm>
#include <csetjmp>
#include <cstdio>

#include <jpeglib.h>

#include <jerror.h>

#include "base/fail.h"
#include "codec/exif.h"

namespace headrace::jpeg {
namespace {

// Each scan of a progressive file costs a pass over the whole image. Encoders write about ten.
constexpr int kMaxScans = 500;

// A decompressor whose failures become exceptions. libjpeg keeps tables from one file to the next,
// so each file gets a new one.
class Session {
 public:
  // It delegates, so that the destructor runs if this throws.
  explicit Session(ByteView bytes) : Session() {
    call([&] {
      jpeg_create_decompress(&info_);
      info_.progress = &progress_;
      jpeg_mem_src(&info_, bytes.data(), bytes.size());
    });
  }
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() { jpeg_destroy_decompress(&info_); }

  // `action` may be left by longjmp, so it must hold nothing that has a destructor.
  template <class Action>
  void call(const Action& action) {
    if (setjmp(exit_) != 0) report();  // NOLINT(cert-err52-cpp)
    action();
  }

  jpeg_decompress_struct& info() { return info_; }

 private:
  Session() {
    info_.err = jpeg_std_error(&errors_);
    info_.client_data = this;
    errors_.error_exit = &leave;
    errors_.emit_message = &on_message;
    progress_.progress_monitor = &on_progress;
  }

  [[noreturn]] static void leave(j_common_ptr info) {
    std::longjmp(static_cast<Session*>(info->client_data)->exit_, 1);  // NOLINT(cert-err52-cpp)
  }

  // libjpeg only warns when it makes pixels up.
  static void on_message(j_common_ptr info, int /*level*/) {
    switch (info->err->msg_code) {
      case JWRN_JPEG_EOF:
      case JWRN_HIT_MARKER:
      case JWRN_HUFF_BAD_CODE:
      case JWRN_ARITH_BAD_CODE:
      case JWRN_MUST_RESYNC:
        leave(info);
      default:
        break;
    }
  }

  static void on_progress(j_common_ptr info) {
    if (static_cast<Session*>(info->client_data)->info_.input_scan_number > kMaxScans) leave(info);
  }

  [[noreturn]] void report() {
    if (info_.input_scan_number > kMaxScans) fail_data("JPEG has more than {} scans", kMaxScans);
    if (errors_.msg_code == JWRN_JPEG_EOF) fail_data("JPEG ends early");
    if (errors_.msg_code == JERR_OUT_OF_MEMORY) throw std::bad_alloc();
    std::array<char, JMSG_LENGTH_MAX> message{};
    errors_.format_message(reinterpret_cast<j_common_ptr>(&info_), message.data());
    fail_data("cannot decode JPEG: {}", message.data());
  }

  jpeg_decompress_struct info_{};
  jpeg_error_mgr errors_{};
  jpeg_progress_mgr progress_{};
  std::jmp_buf exit_{};
};

bool copy_huffman(const JHUFF_TBL* table, bool ac, HuffmanSpec& spec) {
  if (table == nullptr) return false;
  std::copy_n(&table->bits[1], spec.counts.size(), spec.counts.begin());
  std::copy_n(&table->huffval[0], spec.symbols.size(), spec.symbols.begin());
  return spec.valid(ac);
}

std::optional<Layout> our_layout(const jpeg_decompress_struct& info) {
  const bool progressive = info.progressive_mode != 0;
  const bool one_scan =
      info.Ss == 0 && info.Se == kBlockSize - 1 && info.comps_in_scan == info.num_components;
  if (info.arith_code != 0 || !(progressive || one_scan)) return std::nullopt;
  // The sampling factors of a lone component mean nothing.
  if (info.jpeg_color_space == JCS_GRAYSCALE) return Layout{1, 1, 1};
  if (info.jpeg_color_space != JCS_YCbCr) return std::nullopt;
  const jpeg_component_info* parts = info.comp_info;
  for (int i = 0; i < kMaxComponents; ++i) {
    if (!progressive && info.cur_comp_info[i] != &parts[i]) return std::nullopt;
    if (i > 0 && (parts[i].h_samp_factor != 1 || parts[i].v_samp_factor != 1)) return std::nullopt;
  }
  const int columns = parts[0].h_samp_factor;
  const int rows = parts[0].v_samp_factor;
  // libjpeg does not interpolate chroma that is one or two samples wide.
  if (columns > 2 || rows > columns || (columns == 2 && info.image_width <= 4)) return std::nullopt;
  return Layout{3, columns, rows,
                progressive || (parts[1].dc_tbl_no == parts[2].dc_tbl_no &&
                                parts[1].ac_tbl_no == parts[2].ac_tbl_no)};
}

bool copy_tables(const jpeg_decompress_struct& info, Frame& frame) {
  for (int i = 0; i < frame.layout.components; ++i) {
    const jpeg_component_info& part = info.comp_info[i];
    if (part.quant_tbl_no >= NUM_QUANT_TBLS || info.quant_tbl_ptrs[part.quant_tbl_no] == nullptr) {
      return false;
    }
    std::copy_n(&info.quant_tbl_ptrs[part.quant_tbl_no]->quantval[0], kBlockSize,
                frame.quantization[i].data());
    if (frame.progressive) continue;
    if (part.dc_tbl_no >= NUM_HUFF_TBLS || part.ac_tbl_no >= NUM_HUFF_TBLS) return false;
    const int table = frame.layout.dc_table(i);
    if (!copy_huffman(info.dc_huff_tbl_ptrs[part.dc_tbl_no], false, frame.huffman[table]) ||
        !copy_huffman(info.ac_huff_tbl_ptrs[part.ac_tbl_no], true, frame.huffman[table + 1])) {
      return false;
    }
  }
  return true;
}

ImageHeader open(Session& session) {
  jpeg_decompress_struct& info = session.info();
  session.call([&] { jpeg_read_header(&info, TRUE); });
  const Size size = checked_image_size(info.image_width, info.image_height);
  if (info.data_precision != 8) {
    fail_data("JPEG has {}-bit samples; only 8-bit ones are supported", info.data_precision);
  }
  if (info.jpeg_color_space == JCS_UNKNOWN) {
    fail_data("JPEG has {} components, which is no known colour space", info.num_components);
  }
  return {size, info.num_components == 1 ? 1 : 3, {}};
}

// As Pillow does it: inks are stored inverted, following Adobe, and no profile is applied.
void cmyk_to_rgb(const uint8_t* cmyk, size_t count, uint8_t* rgb) {
  for (size_t i = 0; i < count; ++i) {
    const int white = cmyk[4 * i + 3];
    for (size_t c = 0; c < 3; ++c) {
      const int ink = (255 - cmyk[4 * i + c]) * white + 128;
      rgb[3 * i + c] = static_cast<uint8_t>(white - (((ink >> 8) + ink) >> 8));
    }
  }
}

}  // namespace

ImageHeader read_header(ByteView bytes, std::optional<Frame>& frame) {
  Session session(bytes);
  jpeg_decompress_struct& info = session.info();
  session.call([&] { jpeg_save_markers(&info, JPEG_APP0 + 1, 0xFFFF); });
  ImageHeader header = open(session);
  for (const auto* marker = info.marker_list; marker != nullptr; marker = marker->next) {
    const ByteView data(marker->data, marker->data_length);
    if (text_of(data).starts_with(kExifPrefix)) {
      header.orientation = exif_orientation(data);
      break;
    }
  }

  frame.reset();
  if (const std::optional<Layout> layout = our_layout(info)) {
    frame.emplace();
    frame->size = header.size;
    frame->layout = *layout;
    frame->progressive = info.progressive_mode != 0;
    frame->restart_interval = static_cast<int>(info.restart_interval);
    frame->stuffed_scan = {info.src->next_input_byte, info.src->bytes_in_buffer};
    if (!copy_tables(info, *frame)) frame.reset();
  }
  return header;
}

void decode_with_libjpeg(ByteView bytes, Scratch<uint8_t>& pixels) {
  Session session(bytes);
  jpeg_decompress_struct& info = session.info();
  const ImageHeader header = open(session);
  const size_t width = header.size.width;
  const size_t stride = width * header.channels;
  const bool cmyk = info.out_color_space == JCS_CMYK;
  // A row of inks is a quarter longer than the row of pixels that replaces it.
  uint8_t* out = pixels.reset(stride * header.size.height + (cmyk ? width : 0));
  session.call([&] {
    jpeg_start_decompress(&info);
    while (info.output_scanline < info.output_height) {
      uint8_t* row = out + info.output_scanline * stride;
      jpeg_read_scanlines(&info, &row, 1);
      if (cmyk) cmyk_to_rgb(row, width, row);
    }
  });
}

}  // namespace headrace::jpeg

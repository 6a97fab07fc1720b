#include "render/image_maker.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/clock.h"
#include "base/fail.h"

namespace headrace {
namespace {

class TimedReader final : public RowReader {
 public:
  TimedReader(RowReader& reader, double& seconds) : reader_(reader), seconds_(seconds) {}

  void start(const Box& region) override {
    const double start = now();
    reader_.start(region);
    seconds_ += now() - start;
  }
  void read_row(const PlaneRow& row) override {
    const double start = now();
    reader_.read_row(row);
    seconds_ += now() - start;
  }

 private:
  RowReader& reader_;
  double& seconds_;
};

}  // namespace

void reset_for_array(ImagePlan& plan, DType dtype, const Shape& shape, bool transposed) {
  const int64_t channels = shape.size() == 3 ? shape[2] : 1;
  if (shape.size() < 2 || shape.size() > 3 || channels < 1 || channels > kMaxChannels) {
    fail_argument("an image is height x width x 1 to {} channels, but this array is ({})",
                  kMaxChannels, fmt::join(shape, ", "));
  }
  if (dtype == DType::kFloat64) dtype = DType::kFloat32;
  if (dtype != DType::kUint8 && dtype != DType::kUint16 && dtype != DType::kFloat32) {
    fail_argument("transforms take uint8, uint16, float32 and float64 images, not {}",
                  name_of(dtype));
  }
  plan.reset(checked_image_size(shape[1], shape[0]), static_cast<int>(channels), dtype,
             {.transpose = transposed});
}

ImagePlan& ImageMaker::open_encoded(const Value& image, const Field& field) {
  const double start = now();
  const ImageHeader header = decoder_.open(image.bytes, seek_cache_, image.seek_points);
  decode_seconds_ += now() - start;
  planes_ = header.channels;
  from_kept_ = false;
  plan_.reset(header.size, field.channels, DType::kUint8,
              field.orient ? header.orientation : Orientation{});
  return plan_;
}

ImagePlan& ImageMaker::open_array(const Value& image, bool transposed) {
  reset_for_array(plan_, image.dtype, image.shape, transposed);
  planes_ = 0;
  from_kept_ = false;
  tiles_ = nullptr;
  pixels_ = image.bytes.data();
  if (image.dtype == DType::kFloat64) {
    const auto values = image.as<double>();
    std::ranges::transform(values, narrowed_.reset(values.size()),
                           [](double value) { return static_cast<float>(value); });
    pixels_ = reinterpret_cast<const uint8_t*>(narrowed_.data());
  }
  return plan_;
}

ImagePlan& ImageMaker::open_tiles(const Tiles& tiles) {
  Value image = tiles.array();
  const size_t bytes = image.shape.elements() * size_of(image.dtype);
  image.bytes = {untiled_.reset(bytes), bytes};
  const bool narrows = image.dtype == DType::kFloat64;
  if (narrows) read_tiles(tiles, tiles.whole());
  open_array(image);
  if (!narrows) tiles_ = &tiles;
  return plan_;
}

void ImageMaker::read_tiles(const Tiles& tiles, const Box& box) {
  if (box.empty()) return;
  const double start = now();
  const size_t stride = tiles.whole().width * tiles.item_bytes();
  tiles.read(box, untiled_.data() + box.y * stride + box.x * tiles.item_bytes(), stride);
  read_seconds_ += now() - start;
}

void ImageMaker::keep_planes(const Box& box) {
  plan_.crop(box);
  uint8_t* memory = kept_memory_.reset(shape(true).elements());
  render({memory, true});
  kept_ = {memory, box, plan_.channels()};
}

void ImageMaker::open_planes(ImagePlan& plan) {
  std::swap(plan, plan_);
  from_kept_ = true;
}

Shape ImageMaker::shape(bool planar) const {
  const auto [width, height] = checked_image_size(plan_.size().width, plan_.size().height);
  return planar ? Shape{plan_.channels(), height, width} : Shape{height, width, plan_.channels()};
}

void ImageMaker::render(const Renderer::Output& output) {
  if (from_kept_) return renderer_.render(plan_, kept_, output);
  if (planes_ > 0) return render_encoded(output);
  if (tiles_ != nullptr) read_tiles(*tiles_, plan_.source_box());
  renderer_.render(plan_, pixels_, output);
}

// Decoding and transforming take turns row by row, which is too often to read a clock. So every
// few images are timed in full, and the rest are split in the same proportion.
void ImageMaker::render_encoded(const Renderer::Output& output) {
  constexpr unsigned kTimeEvery = 32;
  constexpr double kMemory = 0.9;
  const double start = now();
  if (images_ % kTimeEvery != 0) {
    renderer_.render(plan_, decoder_, planes_, output);
    decode_seconds_ += (now() - start) * timed_decode_ / timed_total_;
  } else {
    double seconds = 0;
    TimedReader reader(decoder_, seconds);
    renderer_.render(plan_, reader, planes_, output);
    decode_seconds_ += seconds;
    timed_decode_ = timed_decode_ * kMemory + seconds;
    timed_total_ = timed_total_ * kMemory + (now() - start) + 1e-9;
  }
  ++images_;
}

Value ImageMaker::render() {
  Value image = Value::allocate(Value::Kind::kImage, plan_.dtype(), shape(false));
  render({image.writable()});
  return image;
}

}  // namespace headrace

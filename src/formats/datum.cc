#include "formats/datum.h"

#include <array>
#include <protozero/pbf_reader.hpp>

#include "base/fail.h"
#include "base/numbers.h"
#include "dataset/converted.h"

namespace headrace {
namespace {

struct Datum {
  enum Number : uint8_t { kChannels = 1, kHeight, kWidth, kData, kLabel, kFloats, kEncoded };

  std::array<int64_t, kEncoded + 1> numbers{};  // By the number of their field.
  ByteView data;
  std::vector<float> floats;

  [[nodiscard]] Shape shape() const {
    return {numbers[kChannels], numbers[kHeight], numbers[kWidth]};
  }
  [[nodiscard]] bool encoded() const { return numbers[kEncoded] != 0; }

  [[nodiscard]] bool is_sound() const {
    if (encoded()) return !data.empty();
    for (const int64_t extent : shape()) {
      if (extent < 1 || extent > 1 << 20) return false;
    }
    return shape().elements() == (data.empty() ? std::ssize(floats) : std::ssize(data));
  }
};

std::optional<Datum> parse_datum(ByteView bytes) try {
  using protozero::pbf_wire_type;
  Datum datum;
  const std::string_view text = text_of(bytes);
  for (protozero::pbf_reader message(text.data(), text.size()); message.next();) {
    const uint32_t tag = message.tag();
    const pbf_wire_type type = message.wire_type();
    if (tag == Datum::kData && type == pbf_wire_type::length_delimited) {
      const protozero::data_view view = message.get_view();
      datum.data = bytes_of({view.data(), view.size()});
    } else if (tag == Datum::kFloats && type == pbf_wire_type::fixed32) {
      datum.floats.push_back(message.get_float());
    } else if (tag == Datum::kFloats && type == pbf_wire_type::length_delimited) {
      for (const float number : message.get_packed_float()) datum.floats.push_back(number);
    } else if (tag <= Datum::kEncoded && type == pbf_wire_type::varint) {
      datum.numbers[tag] = message.get_int32();
    } else {
      return std::nullopt;
    }
  }
  return datum.is_sound() ? std::optional(std::move(datum)) : std::nullopt;
} catch (const protozero::exception&) {
  return std::nullopt;
}

Datum datum_in(const Value& message) {
  std::optional<Datum> datum = parse_datum(message.bytes);
  if (!datum) fail_data("its value is not a sound Datum");
  return *std::move(datum);
}

// Caffe keeps pixels as planes, and colours as blue, green and red.
Value datum_image(const Datum& datum, int channels) {
  if (datum.encoded()) return {.kind = Value::Kind::kEncodedImage, .bytes = datum.data};
  const Shape shape = datum.shape();
  if (datum.data.empty() || shape[0] != channels)
    fail_data("its Datum is not of the first one's kind");
  Value image = Value::allocate(Value::Kind::kImage, DType::kUint8, {shape[1], shape[2], channels});
  const size_t pixels = shape[1] * shape[2];
  for (int c = 0; c < channels; ++c) {
    const uint8_t* plane = &datum.data[(channels >= 3 && c < 3 ? 2 - c : c) * pixels];
    uint8_t* out = image.writable() + c;
    for (size_t i = 0; i < pixels; ++i) out[i * channels] = plane[i];
  }
  return image;
}

Value datum_array(const Datum& datum, DType dtype) {
  if (datum.encoded() || datum.data.empty() != (dtype == DType::kFloat32)) {
    fail_data("its Datum is not of the first one's kind");
  }
  if (datum.data.empty()) return array_of(std::span(datum.floats), dtype, datum.shape());
  return {Value::Kind::kArray, dtype, datum.shape(), datum.data};
}

}  // namespace

std::vector<Column> datum_columns(const SourcePtr& messages, ByteView first) {
  const std::optional<Datum> datum = parse_datum(first);
  if (!datum) return {};
  const Column label{"label", Field::tensor(DType::kInt64),
                     converted(messages, [](const Value& message, int64_t /*row*/) {
                       const int64_t number = datum_in(message).numbers[Datum::kLabel];
                       return array_of(std::span(&number, 1), DType::kInt64, {});
                     })};
  const int channels = datum->encoded() ? 3 : static_cast<int>(datum->numbers[Datum::kChannels]);
  if (!datum->data.empty() && channels <= kMaxChannels) {
    return {{"image", Field::image(channels),
             converted(messages,
                       [channels](const Value& message, int64_t /*row*/) {
                         return datum_image(datum_in(message), channels);
                       })},
            label};
  }
  const DType dtype = datum->data.empty() ? DType::kFloat32 : DType::kUint8;
  return {{"data", Field::tensor(dtype, datum->shape()),
           converted(messages,
                     [dtype](const Value& message, int64_t /*row*/) {
                       return datum_array(datum_in(message), dtype);
                     })},
          label};
}

}  // namespace headrace

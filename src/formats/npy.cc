#include "formats/npy.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "dataset/converted.h"
#include "formats/reading/inflating.h"
#include "formats/reading/wire.h"
#include "headrace/input.h"

namespace headrace {
namespace {

// What follows a key of the header, which is a Python dict.
std::string_view after_key(std::string_view header, std::string_view key) {
  const size_t colon = header.find(':', header.find(key));
  if (colon == std::string_view::npos) fail_data("its .npy header has no {}", key);
  return trimmed(header.substr(colon + 1));
}

// From text such as '<f4'.
DType dtype_described(std::string_view text) {
  const std::string_view code = text.substr(0, text.find_first_of("'\"", 1));
  const auto bytes = code.size() > 3 ? integer_in<uint8_t>(code.substr(3)) : std::nullopt;
  for (int i = 0; bytes && i <= static_cast<int>(DType::kFloat64); ++i) {
    const auto dtype = static_cast<DType>(i);
    if (dtype != DType::kBfloat16 && name_of(dtype)[0] == code[2] && size_of(dtype) == *bytes) {
      return dtype;
    }
  }
  fail_data("its .npy array does not hold plain numbers");
}

// The first member of a zip file, as numpy.savez_compressed writes it. The zip's own sizes may be
// absent, so the array's header says how much to inflate.
Bytes inflated_npy(ByteView zip) {
  constexpr size_t kPreamble = 10;
  WireReader in(zip, "its .npz file");
  const auto head = in.get<std::array<uint16_t, 15>>();
  in.require(head[4] == Z_DEFLATED, "it is not compressed");
  in.bytes(head[13] + head[14]);
  ByteView stored = in.rest();
  Inflater inflater("its .npz file", {}, 0);
  Bytes npy;
  const auto inflate_to = [&](uint64_t size) {
    in.require(size <= std::min(kMaxReadSize, 1032 * zip.size()), "its array is too large");
    const size_t done = npy.size();
    npy.resize(size);
    std::span<uint8_t> room = std::span(npy).subspan(done);
    inflater.run(stored, room);
    in.require(room.empty(), "it ends early");
  };
  inflate_to(kPreamble);
  inflate_to(kPreamble + npy[8] + 256 * npy[9]);
  const NpyHeader header = parse_npy_header(npy);
  inflate_to(header.size + header.shape.elements() * size_of(header.dtype));
  return npy;
}

}  // namespace

NpyHeader parse_npy_header(ByteView start) {
  if (!text_of(start).starts_with("\x93NUMPY")) fail_data("it is not a .npy file");
  WireReader in(start.subspan(6), "its .npy header");
  const bool first_version = in.get<uint16_t>() == 1;
  const std::string_view text =
      text_of(in.bytes(first_version ? in.get<uint16_t>() : in.get<uint32_t>()));
  NpyHeader header;
  header.size = start.size() - in.rest().size();
  const std::string_view type = after_key(text, "descr");
  header.dtype = dtype_described(type);
  header.big_endian = type[1] == '>';
  header.column_major = after_key(text, "fortran_order").starts_with("True");
  std::string_view shape = after_key(text, "shape");
  shape = shape.substr(0, shape.find(')'));
  double elements = 1;
  while (shape.size() > 1) {
    shape.remove_prefix(1);
    std::string_view extent = trimmed(shape.substr(0, shape.find(',')));
    shape.remove_prefix(std::min(shape.find(','), shape.size()));
    if (extent.empty()) continue;
    if (extent.ends_with('L')) extent.remove_suffix(1);  // From Python 2.
    const auto number = integer_in<uint32_t>(extent);
    elements *= std::max<double>(number.value_or(0), 1);
    in.require(number && header.shape.size() + 1 < Shape::kMaxRank && elements < 0x1p40,
               "the shape is malformed or too large");
    header.shape.push_back(number.value_or(0));
  }
  return header;
}

Column npy_column(const Column& files, Field field) {
  return {files.name, std::move(field),
          converted(files.source,
                    [](const Value& file, int64_t /*row*/) { return parse_npy(file.bytes); })};
}

Value parse_npy(ByteView file) {
  if (text_of(file).starts_with("PK\3\4")) return parse_npy(inflated_npy(file)).copy();
  const NpyHeader header = parse_npy_header(file);
  const size_t item = size_of(header.dtype);
  Value array{Value::Kind::kArray, header.dtype, header.shape, file.subspan(header.size)};
  if (array.bytes.size() != header.shape.elements() * item) {
    fail_data("its .npy array has {} bytes, not the {} of its shape", array.bytes.size(),
              header.shape.elements() * item);
  }
  if (header.column_major && header.shape.size() > 1) {
    Shape strides{0};
    auto stride = static_cast<int64_t>(item);
    for (const int64_t extent : header.shape)
      strides.push_back(std::exchange(stride, stride * extent));
    array =
        array_source({array.bytes.data(), header.dtype, header.shape.stacked(1), strides, nullptr})
            ->value(0, {});
  }
  if (header.big_endian || reinterpret_cast<uintptr_t>(array.bytes.data()) % item != 0)
    array = array.copy();
  for (size_t at = 0; header.big_endian && at < array.bytes.size(); at += item) {
    std::reverse(array.writable() + at, array.writable() + at + item);
  }
  return array;
}

}  // namespace headrace

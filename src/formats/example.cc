#include "formats/example.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <protozero/pbf_reader.hpp>

#include "base/fail.h"
#include "base/numbers.h"

namespace headrace {
namespace {

using protozero::pbf_reader;
using protozero::pbf_wire_type;
using Summary = FeatureSummary;

std::string_view text_in(pbf_reader& message) {
  if (message.wire_type() != pbf_wire_type::length_delimited)
    throw protozero::invalid_tag_exception();
  const protozero::data_view view = message.get_view();
  return {view.data(), view.size()};
}

pbf_reader reader_of(std::string_view message) { return {message.data(), message.size()}; }

// The values of one Feature or of several.
struct FeatureValues {
  uint64_t type = 0;  // Of the last; 0 if it has none.
  std::vector<Value> bytes;
  std::vector<float> floats;
  std::vector<int64_t> integers;

  [[nodiscard]] int64_t size() const {
    return std::ssize(bytes) + std::ssize(floats) + std::ssize(integers);
  }

  void add(std::string_view feature) {
    type = 0;
    for (pbf_reader outer = reader_of(feature); outer.next();) {
      if (outer.tag() > 3) throw protozero::invalid_tag_exception();
      type = uint64_t{1} << (outer.tag() - 1);
      for (pbf_reader list = reader_of(text_in(outer)); list.next(1);) add_field(list);
    }
  }

  // Numbers may be packed, or each in a field of its own.
  void add_field(pbf_reader& list) {
    if (type == Summary::kFloats && list.wire_type() == pbf_wire_type::fixed32) {
      return floats.push_back(list.get_float());
    }
    if (type == Summary::kIntegers && list.wire_type() == pbf_wire_type::varint) {
      return integers.push_back(list.get_int64());
    }
    const std::string_view data = text_in(list);
    if (type == Summary::kBytes) {
      bytes.push_back({.kind = Value::Kind::kBytes, .bytes = bytes_of(data)});
    } else if (type == Summary::kIntegers) {
      for (const char* at = data.data(); at != data.data() + data.size();) {
        integers.push_back(
            static_cast<int64_t>(protozero::decode_varint(&at, data.data() + data.size())));
      }
    } else if (!data.empty()) {
      if (data.size() % sizeof(float) != 0) throw protozero::invalid_length_exception();
      floats.resize(floats.size() + data.size() / sizeof(float));
      std::memcpy(&floats[floats.size() - data.size() / sizeof(float)], data.data(), data.size());
    }
  }

  [[nodiscard]] Value array(DType dtype, const Shape& shape) const {
    if (shape.elements() != (dtype == DType::kInt64 ? std::ssize(integers) : std::ssize(floats))) {
      fail_data("a feature does not have the type and the length that the file's index gives it");
    }
    return dtype == DType::kInt64 ? array_of(std::span(integers), dtype, shape)
                                  : array_of(std::span(floats), dtype, shape);
  }

  [[nodiscard]] Value as_list() const {
    if (type == Summary::kBytes || type == 0) return list_of(bytes);
    return array(type == Summary::kFloats ? DType::kFloat32 : DType::kInt64, {size()});
  }
};

template <class Visit>
void visit_steps(const Feature& feature, const Visit& visit) try {
  if (!feature.sequence) return visit(feature.message);
  for (pbf_reader list = reader_of(feature.message); list.next(1);) visit(text_in(list));
} catch (const protozero::exception&) {
  fail_data("its feature '{}' is malformed", feature.name);
}

}  // namespace

bool visit_features(std::string_view record, const std::function<void(const Feature&)>& visit) try {
  for (pbf_reader example = reader_of(record); example.next();) {
    if (example.tag() > 2) return false;
    const bool sequence = example.tag() == 2;
    for (pbf_reader map = reader_of(text_in(example)); map.next();) {
      if (map.tag() != 1) return false;
      Feature feature{{}, {}, sequence};
      for (pbf_reader entry = reader_of(text_in(map)); entry.next();) {
        if (entry.tag() > 2) return false;
        std::string_view& part = entry.tag() == 1 ? feature.name : feature.message;
        part = text_in(entry);
      }
      visit(feature);
    }
  }
  return true;
} catch (const protozero::exception&) {
  return false;
}

void FeatureSummary::add(const Feature& feature) {
  seen |= feature.sequence ? kSequence : kPlain;
  visit_steps(feature, [&](std::string_view step) {
    FeatureValues values;
    values.add(step);
    if (values.type != 0 || feature.sequence) add({values.type, values.size(), values.size()});
  });
}

void FeatureSummary::add(const FeatureSummary& other) {
  seen |= other.seen;
  fewest = std::min(fewest, other.fewest);
  most = std::max(most, other.most);
}

Field FeatureSummary::field(std::string_view name) const {
  const uint64_t types = seen & (kBytes | kFloats | kIntegers);
  const bool sequence = (seen & kSequence) != 0;
  if (std::popcount(types) > 1 || (sequence && (seen & kPlain) != 0)) {
    fail_data("the feature '{}' has different types in different records", name);
  }
  if (types != kFloats && types != kIntegers) {
    return !sequence && (types == 0 || (fewest == 1 && most == 1)) ? Field::bytes()
                                                                   : Field::object();
  }
  if (sequence && fewest != most) return Field::object();
  Shape shape;
  if (sequence) shape.push_back(Shape::kRagged);
  if (sequence || fewest != 1 || most != 1) shape.push_back(fewest == most ? most : Shape::kRagged);
  return Field::tensor(types == kFloats ? DType::kFloat32 : DType::kInt64, shape);
}

Value feature_value(const Feature& feature, const Field& field) {
  FeatureValues all;
  std::vector<Value> steps;
  int64_t count = 0;
  visit_steps(feature, [&](std::string_view step) {
    ++count;
    all.add(step);
    if (feature.sequence && field.kind != Field::Kind::kTensor)
      steps.push_back(std::exchange(all, {}).as_list());
  });
  if (!feature.sequence && all.type == 0) return {};
  if (field.kind == Field::Kind::kBytes) return all.bytes.empty() ? Value() : all.bytes[0];
  if (field.kind != Field::Kind::kTensor) return feature.sequence ? list_of(steps) : all.as_list();
  if (feature.sequence) return all.array(field.dtype, {count, field.shape[1]});
  return all.array(field.dtype, field.shape.ragged() ? Shape{all.size()} : field.shape);
}

}  // namespace headrace

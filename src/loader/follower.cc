#include "loader/follower.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/fail.h"
#include "base/numbers.h"

namespace headrace {
namespace {

using Member = Targets::Member;

[[noreturn]] void fail_shape(const Member& member, const Value& value) {
  fail_data("its '{}' of shape ({}) is not {}", member.name, fmt::join(value.shape, ", "),
            to_string(member.field));
}

std::string_view format_of(const Member& member, Follower::Boxes form) {
  return form == Follower::Boxes::kCorners ? "xyxy" : std::string_view(member.field.format);
}

void read_boxes(const Member& member, const Value& value, std::string_view format,
                std::vector<Corners>& out) {
  out.clear();
  if (value.kind == Value::Kind::kMissing || (value.is_array() && value.bytes.empty())) return;
  if (!value.is_array() || value.shape.size() != 2 || value.shape[1] != 4)
    fail_shape(member, value);
  const Value numbers = cast_numbers(value, DType::kFloat32);
  const float shift = format == "cxcywh" ? 0.5F : 0;
  for (const auto [a, b, c, d] : numbers.as<std::array<float, 4>>()) {
    out.push_back(format == "xyxy" ? Corners{a, b, c, d}
                                   : Corners{a - shift * c, b - shift * d, a + (1 - shift) * c,
                                             b + (1 - shift) * d});
  }
}

Value written_boxes(std::span<const Corners> boxes, std::string_view format) {
  Value value = Value::allocate(Value::Kind::kArray, DType::kFloat32, {std::ssize(boxes), 4});
  const float shift = format == "cxcywh" ? 0.5F : 0;
  std::ranges::transform(boxes, value.writable<std::array<float, 4>>(), [&](const Corners& box) {
    if (format == "xyxy") return std::array{box.left, box.top, box.right, box.bottom};
    const float width = box.right - box.left;
    const float height = box.bottom - box.top;
    return std::array{box.left + shift * width, box.top + shift * height, width, height};
  });
  return value;
}

// `point` is x, y and perhaps its visibility. One that is not visible has no place to move from.
void move_point(std::span<float> point, const Move& move) {
  const bool flagged = point.size() == 3;
  if (flagged && point[2] == 0) return;
  auto [x, y] = move(Point{point[0], point[1]});
  // As in torchvision, a flip takes a keypoint for the index of a pixel.
  const double least = flagged ? 0 : -HUGE_VAL;
  if (move.kind == Move::Kind::kFlipX) x = std::max(x - 1, least);
  if (move.kind == Move::Kind::kFlipY) y = std::max(y - 1, least);
  point[0] = static_cast<float>(x);
  point[1] = static_cast<float>(y);
  if (flagged && !(x >= 0 && x <= move.after.width && y >= 0 && y <= move.after.height))
    std::ranges::fill(point, 0);
}

Value moved_keypoints(const Member& member, const Value& value, std::span<const Move> moves) {
  if (value.is_array() && value.bytes.empty()) return value;
  const size_t rank = value.shape.size();
  const size_t numbers = rank < 2 ? 0 : value.shape[rank - 1];
  if (rank > 3 || numbers < 2 || numbers > 3) fail_shape(member, value);
  const size_t points = value.shape[rank - 2];
  if (!member.partners.empty() && member.partners.size() != points)
    fail_data("its '{}' has {} points, but {} names", member.name, points, member.partners.size());
  const Value given = cast_numbers(value, DType::kFloat32);
  Value result = Value::allocate(Value::Kind::kArray, DType::kFloat32, value.shape);
  const auto flips = std::ranges::count_if(moves, [](const Move& move) {
    return move.kind == Move::Kind::kFlipX || move.kind == Move::Kind::kFlipY;
  });
  const bool swaps = flips % 2 == 1 && !member.partners.empty();
  for (size_t i = 0; i < given.as<float>().size() / numbers; ++i) {
    const size_t from = swaps ? i - i % points + member.partners[i % points] : i;
    const std::span point(result.writable<float>() + i * numbers, numbers);
    std::ranges::copy(given.as<float>().subspan(from * numbers, numbers), point.begin());
    for (const Move& move : moves) move_point(point, move);
  }
  return result;
}

bool has_vanished(const Corners& box) { return box.empty(); }

// `boxes` has one for each row of the array.
Value rows_kept(const Value& array, std::span<const Corners> boxes) {
  const int64_t gone = std::ranges::count_if(boxes, has_vanished);
  if (gone == 0) return array;
  const Shape shape = array.row(0).shape.stacked(std::ssize(boxes) - gone);
  Value result = Value::allocate(array.kind, array.dtype, shape);
  uint8_t* out = result.writable();
  for (int64_t i = 0; i < std::ssize(boxes); ++i) {
    if (!boxes[i].empty()) out = std::ranges::copy(array.row(i).bytes, out).out;
  }
  return result;
}

void check_count(const Member& member, int64_t count, const ImagePlan& image) {
  if (count == std::ssize(image.boxes())) return;
  fail_data(
      "it has {} boxes, but {} values in '{}'; if those are not one for each box, list the columns "
      "that are in per_object",
      image.boxes().size(), count, member.name);
}

}  // namespace

void Follower::track(const Sample& sample, Boxes form, ImagePlan& image) {
  form_ = form;
  corners_.clear();
  const Member& first = targets_.members().front();
  const auto boxes = std::ranges::find(sample, first.name, &NamedValue::name);
  if (targets_.has_boxes() && boxes != sample.end())
    read_boxes(first, boxes->value, format_of(first, form), corners_);
  image.track(corners_);
}

Value Follower::kept(const Member& member, const Value& value, const ImagePlan& image) const {
  if (value.kind == Value::Kind::kList) {
    const std::vector<Value> items = items_of(value);
    check_count(member, std::ssize(items), image);
    std::vector<Value> rest;
    for (size_t i = 0; i < items.size(); ++i) {
      if (!image.boxes()[i].empty()) rest.push_back(items[i]);
    }
    return list_of(rest);
  }
  if (!value.is_array() || value.shape.size() == 0) {
    fail_argument("its '{}' is not an array, so it cannot lose the objects that leave '{}'",
                  member.name, targets_.members().front().name);
  }
  check_count(member, value.shape[0], image);
  return rows_kept(value, image.boxes());
}

Value Follower::moved(const Member& member, const Value& value, const ImagePlan& image,
                      Boxes form) {
  if (value.kind == Value::Kind::kMissing) return value;
  switch (member.field.kind) {
    case Field::Kind::kBoxes: {
      read_boxes(member, value, format_of(member, form_), corners_);
      for (const Move& move : image.moves())
        std::ranges::transform(corners_, corners_.begin(), move);
      const Value all = written_boxes(corners_, format_of(member, form));
      return member.per_object ? kept(member, all, image) : rows_kept(all, corners_);
    }
    case Field::Kind::kKeypoints: {
      Value all = moved_keypoints(member, value, image.moves());
      return member.per_object && all.shape.size() == 3 ? kept(member, all, image) : all;
    }
    case Field::Kind::kMask:
      return moved_masks(member, value, image);
    default:
      return kept(member, value, image);
  }
}

void Follower::move_all(Sample& sample, const ImagePlan& image, Boxes form) {
  for (auto& [name, value] : sample) {
    if (const Member* member = targets_.find(name)) value = moved(*member, value, image, form);
  }
}

Value Follower::moved_masks(const Member& member, const Value& masks, const ImagePlan& image) {
  const Size before = image.moves().front().before;
  const Size after = checked_image_size(image.size().width, image.size().height);
  const bool with_channel = masks.shape == Shape{before.height, before.width, 1};
  const bool several = masks.shape.size() == 3 && !with_channel;
  if (!masks.is_array() || masks.shape.size() < 2 || masks.shape.size() > 3)
    fail_shape(member, masks);
  const int64_t height = masks.shape[several ? 1 : 0];
  const int64_t width = masks.shape[several ? 2 : 1];
  const int64_t count = several ? masks.shape[0] : 1;
  if (count > 0 && (height != before.height || width != before.width)) {
    fail_data("its '{}' is {} x {}, but its image is {} x {}", member.name, width, height,
              before.width, before.height);
  }
  const bool drops = several && member.per_object;
  if (drops) check_count(member, count, image);
  Shape shape{after.height, after.width};
  if (with_channel) shape.push_back(1);
  if (several)
    shape = shape.stacked(count - (drops ? std::ranges::count_if(image.boxes(), has_vanished) : 0));
  Value result = Value::allocate(Value::Kind::kArray, masks.dtype, shape);
  const size_t item = size_of(masks.dtype);
  uint8_t* out = result.writable();
  for (int64_t i = 0; i < count; ++i) {
    if (drops && image.boxes()[i].empty()) continue;
    move_mask(&masks.bytes[i * before.pixels() * item], masks.dtype, image.moves(), out);
    out += after.pixels() * item;
  }
  return result;
}

// No two labels are ever blended, so the bytes of a label can pass for channels, four at a time.
void Follower::move_mask(const uint8_t* mask, DType dtype, std::span<const Move> moves,
                         uint8_t* out) {
  const int item = static_cast<int>(size_of(dtype));
  const int channels = std::min(item, kMaxChannels);
  for (int first = 0; first < item; first += channels) {
    plan_.reset(moves.front().before, channels, DType::kUint8);
    for (const Move& move : moves) {
      Color fill{};
      if (move.mask_fill != 0) {
        const Value label =
            cast_numbers(array_of<double>({&move.mask_fill, 1}, DType::kFloat64, {}), dtype);
        std::copy_n(&label.bytes[first], channels, fill.begin());
      }
      plan_.follow(move, fill);
    }
    if (item == channels) return renderer_.render(plan_, mask, {out});
    half_.reset(moves.front().before.pixels());
    for (size_t i = 0; i < half_.size(); ++i)
      std::memcpy(half_.data() + i, mask + 8 * i + first, 4);
    moved_half_.reset(plan_.size().pixels());
    renderer_.render(plan_, reinterpret_cast<const uint8_t*>(half_.data()),
                     {reinterpret_cast<uint8_t*>(moved_half_.data())});
    for (size_t i = 0; i < moved_half_.size(); ++i)
      std::memcpy(out + 8 * i + first, moved_half_.data() + i, 4);
  }
}

}  // namespace headrace

#include <algorithm>
#include <cstring>

#include "base/arithmetic.h"
#include "base/numbers.h"
#include "transform/batch_columns.h"

namespace headrace::transforms {
namespace {

using Extents = std::array<int64_t, Shape::kMaxRank>;

// Copies an array into a corner of a larger one. Rows past the end of that are left out.
void copy_into(const uint8_t* from, std::span<const int64_t> own, uint8_t* to,
               std::span<const int64_t> room, size_t item) {
  const size_t own_step = Shape(own.subspan(1)).elements() * item;
  const size_t step = Shape(room.subspan(1)).elements() * item;
  const int64_t rows = std::min(own[0], room[0]);
  if (own_step == step) {
    std::copy_n(from, rows * step, to);
    return;
  }
  for (int64_t i = 0; i < rows; ++i)
    copy_into(from + i * own_step, own.subspan(1), to + i * step, room.subspan(1), item);
}

void fill_with(const Value& array, double number) {
  const std::span bytes(array.writable(), array.bytes.size());
  if (number == 0 || bytes.empty()) {
    std::ranges::fill(bytes, 0);
    return;
  }
  const Value item = cast_numbers(array_of<double>({&number, 1}, DType::kFloat64, {}), array.dtype);
  std::ranges::copy(item.bytes, bytes.begin());
  for (size_t done = item.bytes.size(); done < bytes.size(); done *= 2)
    std::memcpy(&bytes[done], bytes.data(), std::min(done, bytes.size() - done));
}

bool goes_with_tokens(std::string_view name) {
  return name == "labels" || name == "attention_mask" || name == "token_type_ids" ||
         name == "special_tokens_mask";
}

class BatchPadder {
 public:
  explicit BatchPadder(Declaration& d)
      : value_(d("value", types::number(), 0)),
        length_(d("length", types::optional(types::integer(1, 1 << 30)), kNone)),
        multiple_(d("multiple_of", types::integer(1), 1)),
        left_(d("side", types::choice({"right", "left"}), "right") == 1),
        truncate_(d("truncate", types::flag(), false)),
        tokens_(d("column", types::optional(types::text()), kNone)) {}

  void operator()(const Subject& subject, Random& /*random*/) const {
    const BatchWork& batch = *subject.batch;
    const ValueColumn* tokens = find_tokens(batch, tokens_);
    std::vector<ValueColumn> added;
    std::vector<std::optional<Role>> roles(batch.columns.size());
    std::ranges::transform(batch.columns, roles.begin(), [&](const ValueColumn& column) {
      return role_of(batch, column, tokens);
    });
    for (size_t i = 0; i < roles.size(); ++i) {
      ValueColumn& column = batch.columns[i];
      const std::optional<Role> role = roles[i];
      if (!role) continue;
      const ValueColumn rows = std::exchange(column, {column.name, {}, {}});
      column.stacked = padded(batch, rows, *role);
      const std::string base(without_view(column.name));
      const std::string view = column.name.substr(base.size());
      const int64_t length = column.stacked.shape[1];
      if (*role == Role::kTokens && find_column(batch, "attention_mask") == nullptr)
        added.push_back({"attention_mask", attention(rows, length), {}});
      if (*role == Role::kObjects && base == batch.per_object.front())
        added.push_back({"counts" + view, extents(rows, 0, 1, length), {}});
      if (*role == Role::kSequence)
        added.push_back({column.name + "_lengths", extents(rows, 0, 1, length), {}});
      if (*role == Role::kImage)
        added.push_back(
            {fmt::format("{}_sizes{}", base, view), extents(rows, batch.planar ? 1 : 0, 2), {}});
    }
    for (ValueColumn& column : added) add_column(batch, std::move(column));
  }

 private:
  enum class Role : uint8_t { kTokens, kWithTokens, kSequence, kObjects, kImage, kMask };

  static std::optional<Role> role_of(const BatchWork& batch, const ValueColumn& column,
                                     const ValueColumn* tokens) {
    Value first = column[0];
    for (int64_t i = 1; first.kind == Value::Kind::kMissing && i < column.size(); ++i)
      first = column[i];
    if (!first.is_array() || first.shape.size() == 0) return std::nullopt;
    if (&column == tokens) return Role::kTokens;
    const Field* field = find_field(batch, column.name);
    const Field::Kind kind = field != nullptr ? field->kind : Field::Kind::kTensor;
    const bool single =
        first.shape.size() == 2 && (kind == Field::Kind::kMask || kind == Field::Kind::kKeypoints);
    if (single && kind == Field::Kind::kMask) return Role::kMask;
    if (!single && is_per_object(batch, column.name)) return Role::kObjects;
    if (first.kind == Value::Kind::kImage)
      return column.is_list() ? std::optional(Role::kImage) : std::nullopt;
    // Rows may be of one length by chance, or because the tokens are.
    const bool fixed = field != nullptr && field->dense() && !column.is_list();
    const bool aligned = tokens != nullptr &&
                         (column.name != "labels" || !fixed || first.shape == (*tokens)[0].shape);
    if (aligned && goes_with_tokens(column.name)) return Role::kWithTokens;
    if (column.is_list() || (field != nullptr && !fixed)) return Role::kSequence;
    return std::nullopt;
  }

  [[nodiscard]] Shape room_for(const BatchWork& batch, const ValueColumn& rows, Role role) const {
    const Value first = rows[0];
    const size_t rank = first.shape.size();
    Extents room{};
    for (int64_t i = 0; i < rows.size(); ++i) {
      const Value row = rows[i];
      if (!row.is_array() || row.shape.size() != rank || row.dtype != first.dtype)
        fail_data("a row of '{}' is missing, or is not like the others", rows.name);
      for (size_t axis = 0; axis < rank; ++axis) room[axis] = std::max(room[axis], row.shape[axis]);
    }
    const Field* field = find_field(batch, rows.name);
    if (rank >= 2 && (role == Role::kImage || (field && field->kind == Field::Kind::kMask))) {
      const size_t height = role == Role::kImage && !batch.planar ? 0 : rank - 2;
      for (int64_t& side : std::span(room).subspan(height, 2)) side = round_up(side, multiple_);
    }
    if (role != Role::kImage && role != Role::kMask) {
      if (length_ && room[0] > *length_ && !truncate_) {
        fail_data("a row of '{}' has {} items, which is more than length; pass truncate=True",
                  rows.name, room[0]);
      }
      room[0] = length_.value_or(round_up(room[0], role == Role::kObjects ? 1 : multiple_));
    }
    return Shape(std::span(room).first(rank));
  }

  [[nodiscard]] Value padded(const BatchWork& batch, ValueColumn rows, Role role) const {
    const bool labels = without_view(rows.name) == "labels";
    const bool widens = role == Role::kTokens || (labels && holds_integers(rows[0]));
    for (Value& row : rows.list) {
      if (widens && row.is_array()) row = cast_numbers(row, DType::kInt64);
    }
    if (widens && !rows.is_list()) rows.stacked = cast_numbers(rows.stacked, DType::kInt64);
    const Shape room = room_for(batch, rows, role);
    const bool sequence = role <= Role::kSequence;
    const Value result = Value::allocate(rows[0].kind, rows[0].dtype, room.stacked(rows.size()));
    const double label_fill = sequence ? kIgnoredLabel : -1;
    const double beside_tokens = rows.name == "special_tokens_mask" ? 1 : 0;
    const double fill = role == Role::kWithTokens ? beside_tokens : (sequence ? value_ : 0);
    fill_with(result, labels ? label_fill : fill);
    for (int64_t i = 0; i < rows.size() && !result.bytes.empty(); ++i) {
      const Value row = rows[i];
      const Value place = result.row(i);
      const int64_t gap = left_ && sequence ? std::max<int64_t>(room[0] - row.shape[0], 0) : 0;
      copy_into(row.bytes.data(), row.shape,
                place.writable() + gap * (place.bytes.size() / room[0]), room, size_of(row.dtype));
    }
    return result;
  }

  [[nodiscard]] Value attention(const ValueColumn& rows, int64_t length) const {
    const Value mask = Value::allocate(Value::Kind::kArray, DType::kInt64, {rows.size(), length});
    int64_t* out = mask.writable<int64_t>();
    for (int64_t i = 0; i < rows.size(); ++i) {
      const int64_t own = std::min(rows[i].shape[0], length);
      out = std::fill_n(out, left_ ? length - own : own, left_ ? 0 : 1);
      out = std::fill_n(out, left_ ? own : length - own, left_ ? 1 : 0);
    }
    return mask;
  }

  // Of `count` axes of each row.
  static Value extents(const ValueColumn& rows, size_t axis, int64_t count,
                       int64_t most = INT64_MAX) {
    const Shape shape = count == 1 ? Shape{rows.size()} : Shape{rows.size(), count};
    const Value result = Value::allocate(Value::Kind::kArray, DType::kInt64, shape);
    for (int64_t i = 0; i < shape.elements(); ++i)
      result.writable<int64_t>()[i] = std::min(rows[i / count].shape[axis + i % count], most);
    return result;
  }

  double value_;
  std::optional<int64_t> length_;
  int64_t multiple_;
  bool left_;
  bool truncate_;
  std::optional<std::string> tokens_;
};

void pad_batch(Declaration& d) {
  d.about(
      "Stacks each column of unequal arrays: tokens and other sequences are padded with `value`, "
      "to the longest or to `length`. `column` names the tokens. `multiple_of` rounds up sequences "
      "and the sides of images.");
  d.runs(kOfBatches, BatchPadder(d));
}

}  // namespace

Family batch_padding() { return {"Batches", {{"PadBatch", pad_batch}}}; }

}  // namespace headrace::transforms

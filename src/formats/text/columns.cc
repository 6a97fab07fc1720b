#include "formats/text/columns.h"

#include <algorithm>

#include "base/text.h"

namespace headrace {

void TextColumn::add(const TextCell& cell, const std::string& path, int64_t line) {
  const auto note = [&](std::string& first) {
    if (first.empty())
      first = fmt::format("'{}' on line {} of {}", cell.text.substr(0, 40), line, path);
  };
  if (cell.type == TextCell::kText) note(first_text);
  starts_with_text |= types == 0 && cell.type == TextCell::kText;
  texts += cell.type == TextCell::kText ? 1 : 0;
  negatives += cell.type == TextCell::kText && is_accountants_negative(cell.text) ? 1 : 0;
  numbers +=
      (cell.type & (TextCell::kInteger | TextCell::kFloat | TextCell::kCommaFloat)) != 0 ? 1 : 0;
  if (cell.type == TextCell::kGrouped) note(first_grouped);
  if (cell.type == TextCell::kIntegers || cell.type == TextCell::kFloats) {
    shortest = std::min(shortest, cell.length);
    longest = std::max(longest, cell.length);
  }
  types |= cell.type;
  bytes += std::max(cell.text.size(), cell.json.size());
  filled |= !trimmed(cell.text).empty();
}

void TextColumn::add(const TextColumn& other) {
  types |= other.types;
  shortest = std::min(shortest, other.shortest);
  longest = std::max(longest, other.longest);
  bytes += other.bytes;
  numbers += other.numbers;
  texts += other.texts;
  negatives += other.negatives;
  starts_with_text |= other.starts_with_text;
  filled |= other.filled;
  if (first_text.empty()) first_text = other.first_text;
  if (first_grouped.empty()) first_grouped = other.first_grouped;
}

void TextColumn::write(Bytes& out) const {
  put_text(out, name);
  put<uint16_t>(out, types);
  for (const int64_t number :
       {shortest, longest, static_cast<int64_t>(bytes), numbers, texts, negatives})
    put<int64_t>(out, number);
  put<uint8_t>(out, starts_with_text);
  put<uint8_t>(out, filled);
  put_text(out, first_text);
  put_text(out, first_grouped);
}

TextColumn TextColumn::read(WireReader& in) {
  return {in.text(),
          in.get<uint16_t>(),
          in.get<int64_t>(),
          in.get<int64_t>(),
          in.get<uint64_t>(),
          in.get<int64_t>(),
          in.get<int64_t>(),
          in.get<int64_t>(),
          in.get<uint8_t>() != 0,
          in.get<uint8_t>() != 0,
          in.text(),
          in.text()};
}

Field TextColumn::field(const Field* wanted, bool json) const {
  using enum TextCell::Type;
  using Kind = Field::Kind;
  const auto only = [&](int allowed) {
    return (types & ~kBlank) != 0 && (types & ~(allowed | kBlank)) == 0;
  };
  if (wanted != nullptr && wanted->kind == Kind::kJson && json) return Field::json();
  if (wanted != nullptr && (wanted->kind == Kind::kText || wanted->kind == Kind::kImage ||
                            wanted->kind == Kind::kBytes || wanted->kind == Kind::kJson)) {
    return Field::text();
  }
  if (only(kBool)) return Field::tensor(DType::kBool);
  if (only(kInteger)) return Field::tensor(DType::kInt64);
  // One comma that can only be a decimal sign shows what the others are.
  if (only(kInteger | kFloat) ||
      (only(kInteger | kCommaFloat | kGrouped) && (types & kCommaFloat) != 0)) {
    return Field::tensor(DType::kFloat64);
  }
  if (only(kInteger | kFloat | kCommaFloat | kGrouped)) {
    fail_data(
        "column '{}' has numbers that can be read in two ways{}{}; pass decimal=\".\" or \",\", or "
        "schema={{\"{}\": Text()}}",
        name, first_grouped.empty() ? "" : ", such as ", first_grouped, name);
  }
  if (only(kIntegers | kFloats)) {
    return Field::tensor(only(kIntegers) ? DType::kInt64 : DType::kFloat64,
                         {shortest == longest ? longest : Shape::kRagged});
  }
  if (wanted != nullptr && wanted->kind == Kind::kTensor && !first_text.empty()) {
    fail_data("column '{}' cannot be read as {}: it has {}", name, to_string(*wanted), first_text);
  }
  if (!json && wanted == nullptr && negatives > 0 && negatives == texts &&
      (types & (kInteger | kFloat | kCommaFloat | kGrouped)) != 0) {
    fail_data(
        "column '{}' holds numbers, but also {}, which may be a negative one; write those as -1, "
        "or pass schema={{\"{}\": Text()}}",
        name, first_text, name);
  }
  // Such as a row of units, or a slip of the hand.
  if (!json && wanted == nullptr && texts == 1 && numbers >= (starts_with_text ? 3 : 20)) {
    fail_data(
        "column '{}' holds numbers, but also {}; correct that line, or pass skip_rows= if it is "
        "the header, or schema={{\"{}\": Text()}}",
        name, first_text, name);
  }
  return json && (types & ~kText) != 0 ? Field::json() : Field::text();
}

TextColumnBuilder::TextColumnBuilder(const Field& field, char decimal, int64_t rows,
                                     uint64_t row_bytes)
    : field_(field), decimal_(decimal) {
  data_->bytes.reserve(rows * (fixed() ? fixed_bytes() : row_bytes + row_bytes / 8));
  if (!fixed()) data_->offsets.push_back(0);
}

void TextColumnBuilder::pad_to(int64_t rows) {
  if (rows == rows_) return;
  data_->missing.resize(std::exchange(rows_, rows), 0);
  data_->missing.resize(rows, 1);
  if (fixed()) {
    data_->bytes.resize(rows * fixed_bytes());
  } else {
    data_->offsets.resize(rows + 1, data_->offsets.back());
  }
}

void TextColumnBuilder::add_number(std::string_view text) {
  if (field_.dtype == DType::kBool)
    return put<uint8_t>(data_->bytes, lower_case(trimmed(text)) == "true");
  if (field_.dtype == DType::kInt64) return put<int64_t>(data_->bytes, whole_in(text));
  put<double>(data_->bytes, float_in(text, decimal_));
}

void TextColumnBuilder::set(int64_t row, const TextCell& cell) {
  const bool numeric = field_.kind == Field::Kind::kTensor;
  if (cell.type == TextCell::kAbsent || (numeric && cell.type == TextCell::kBlank)) return;
  if (rows_ > row) fail_data("a row has '{}' twice", cell.name);
  pad_to(row);
  ++rows_;
  if (!numeric) {
    put_bytes(data_->bytes, bytes_of(field_.kind == Field::Kind::kJson ? cell.json : cell.text));
  } else if (field_.shape.size() == 0) {
    add_number(cell.text);
  } else {
    visit_items(cell.json, [&](std::string_view item) { add_number(item); });
  }
  if (!fixed())
    data_->offsets.push_back(static_cast<int64_t>(data_->bytes.size() / size_of(field_.dtype)));
}

SourcePtr TextColumnBuilder::finish(int64_t rows) {
  pad_to(rows);
  if (!data_->missing.empty()) data_->missing.resize(rows, 0);
  if (fixed() && data_->missing.empty()) {
    return array_source({data_->bytes.data(), field_.dtype, field_.shape.stacked(rows), {}, data_});
  }
  Value::Kind kind = field_.kind == Field::Kind::kJson ? Value::Kind::kJson : Value::Kind::kText;
  if (field_.kind == Field::Kind::kTensor) kind = Value::Kind::kArray;
  return ragged_source({kind, field_.dtype, field_.shape, rows, data_->bytes, data_->offsets,
                        data_->missing, data_});
}

}  // namespace headrace

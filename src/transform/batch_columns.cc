#include "transform/batch_columns.h"

#include <algorithm>

namespace headrace::transforms {

ValueColumn* find_column(const BatchWork& batch, std::string_view name) {
  const auto found = std::ranges::find(batch.columns, name, &ValueColumn::name);
  return found == batch.columns.end() ? nullptr : &*found;
}

const Field* find_field(const BatchWork& batch, std::string_view name) {
  const auto found = std::ranges::find(batch.schema, without_view(name), &ColumnSpec::name);
  return found == batch.schema.end() ? nullptr : &found->field;
}

ValueColumn* find_tokens(const BatchWork& batch, const std::optional<std::string>& name) {
  if (name) return &column_named(batch, *name);
  for (const std::string_view usual : {"input_ids", "tokens"}) {
    if (ValueColumn* column = find_column(batch, usual)) return column;
  }
  ValueColumn* only = nullptr;
  for (ValueColumn& column : batch.columns) {
    const Value first = column[0];
    if (!holds_integers(first) || first.shape.size() != 1 || is_per_object(batch, column.name) ||
        column.name == "attention_mask") {
      continue;
    }
    if (std::exchange(only, &column) != nullptr) return nullptr;
  }
  return only;
}

ValueColumn& column_named(const BatchWork& batch, std::string_view name) {
  ValueColumn* column = find_column(batch, name);
  if (column == nullptr) fail_argument("the batch has no column '{}'", name);
  return *column;
}

void add_column(const BatchWork& batch, ValueColumn column) {
  if (find_column(batch, column.name) != nullptr)
    fail_argument("it would replace the column '{}'; rename that one", column.name);
  batch.columns.push_back(std::move(column));
}

bool is_per_object(const BatchWork& batch, std::string_view name) {
  return std::ranges::count(batch.per_object, without_view(name)) > 0;
}

bool holds_integers(const Value& value) {
  return value.kind == Value::Kind::kArray && !is_float(value.dtype) && value.dtype != DType::kBool;
}

}  // namespace headrace::transforms

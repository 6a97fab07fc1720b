#include "dataset/categories.h"

#include <algorithm>
#include <unordered_map>

#include "base/fail.h"
#include "base/numbers.h"
#include "dataset/row_scanner.h"

namespace headrace {
namespace {

Value widen(const Value& numbers) {
  return size_of(numbers.dtype) == sizeof(int64_t) ? numbers : cast_numbers(numbers, DType::kInt64);
}

Value codes_of(const ValueColumn& numbers) {
  if (!numbers.is_list()) return widen(numbers.stacked);
  Value codes = Value::allocate(Value::Kind::kArray, DType::kInt64, {numbers.size()});
  std::ranges::transform(numbers.list, codes.writable<int64_t>(), [](const Value& number) {
    return number.is_array() ? widen(number).as<int64_t>()[0] : Categories::kMissing;
  });
  return codes;
}

Categories number_texts(const Dataset& dataset, const Column& column) {
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };
  std::unordered_map<std::string, int64_t, Hash, std::equal_to<>> seen;
  Categories result{
      Value::allocate(Value::Kind::kArray, DType::kInt64, {dataset.size()}), {}, true};
  const std::span codes(result.codes.writable<int64_t>(), dataset.size());
  RowScanner scanner(Dataset({column}), 0, dataset.size());
  for (int64_t row = 0; row < dataset.size(); ++row) {
    const Sample& sample = *naming_row(dataset, row, [&] { return &scanner.read(row); });
    codes[row] = Categories::kMissing;
    if (sample[0].value.kind == Value::Kind::kMissing) continue;
    const std::string_view text = text_of(sample[0].value.bytes);
    auto found = seen.find(text);
    if (found == seen.end()) found = seen.emplace(text, seen.size()).first;
    codes[row] = found->second;
  }
  for (const auto& [name, code] : seen) result.names.push_back(name);
  std::ranges::sort(result.names);
  std::vector<int64_t> sorted_code(seen.size());
  for (int64_t i = 0; i < std::ssize(result.names); ++i) sorted_code[seen[result.names[i]]] = i;
  for (int64_t& code : codes) code = code == Categories::kMissing ? code : sorted_code[code];
  return result;
}

}  // namespace

Categories categories_of(const Dataset& dataset, std::string_view name, std::string_view purpose) {
  const Column& column = dataset.column(name);
  const Field& field = column.field;
  if (column.source->needs_host())
    fail_argument("cannot {} '{}': the host holds it", purpose, name);
  if (field.kind == Field::Kind::kText) return number_texts(dataset, column);
  if (!field.dense() || field.shape.size() != 0 || is_float(field.dtype)) {
    fail_argument("cannot {} '{}': it holds {}, not integers, classes or text", purpose, name,
                  to_string(field));
  }
  return {codes_of(dataset.values(name)), field.names, field.kind == Field::Kind::kClassLabel};
}

}  // namespace headrace

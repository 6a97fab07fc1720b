#include "headrace/dataset.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/fail.h"
#include "base/hash.h"
#include "dataset/row_scanner.h"

namespace headrace {

Dataset::Dataset(std::vector<Column> columns)
    : columns_(std::make_shared<const std::vector<Column>>(std::move(columns))) {
  if (columns_->empty()) fail_argument("a data set needs at least one column");
  size_ = columns_->front().source->size();
  const auto by_name = std::make_shared<std::unordered_map<std::string_view, const Column*>>();
  by_name_ = by_name;
  for (const Column& column : *columns_) {
    if (!by_name->emplace(column.name, &column).second)
      fail_argument("two columns are named '{}'", column.name);
    if (column.source->size() != size_) {
      fail_argument("column '{}' has {} rows, but column '{}' has {}", column.name,
                    column.source->size(), columns_->front().name, size_);
    }
  }
}

const Column* Dataset::find(std::string_view name) const {
  const auto found = by_name_->find(name);
  return found == by_name_->end() ? nullptr : found->second;
}

const Column& Dataset::column(std::string_view name) const {
  if (const Column* found = find(name)) return *found;
  std::vector<std::string_view> names;
  for (const Column& column : *columns_) names.emplace_back(column.name);
  fail(ErrorKind::kNoSuchColumn, "no column '{}'; the columns are {}", name,
       fmt::join(names, ", "));
}

uint64_t Dataset::fingerprint() const {
  std::vector<uint64_t> parts;
  for (const Column& column : *columns_) parts.push_back(column.source->fingerprint());
  return hash64(bytes_of_items(parts), size_);
}

Source::Traits Dataset::traits() const {
  Source::Traits all = heaviest().source->traits();
  for (const Column& column : *columns_) {
    const Source::Traits traits = column.source->traits();
    all.remote |= traits.remote;
    all.packed &= traits.packed || !traits.stored;
  }
  return all;
}

const Column& Dataset::heaviest() const {
  return *std::ranges::max_element(*columns_, {}, [](const Column& column) {
    const Source::Traits traits = column.source->traits();
    return std::tuple(traits.grouping != 0, traits.remote, traits.stored, traits.row_bytes);
  });
}

std::string Dataset::location(int64_t row) const {
  for (const Column& column : *columns_) {
    const Source::Cell cell = column.source->resolve(row);
    if (std::string location = cell.source->location(cell.row); !location.empty()) return location;
  }
  return "sample";
}

Sample Dataset::raw(int64_t row) const {
  row = checked_row(row, size_);
  return naming_row(*this, row, [&] {
    thread_local SampleReader reader;
    Sample sample;
    reader.read(*this, row, sample);
    for (auto& [name, value] : sample) {
      if (!value.owner) value = value.copy();
    }
    return sample;
  });
}

ValueColumn Dataset::values(std::string_view name) const {
  const Column& wanted = column(name);
  const Field& field = wanted.field;
  ValueColumn result{wanted.name, {}, {}};
  if (field.dense() && !wanted.source->needs_host()) {
    result.stacked = Value::allocate(Value::Kind::kArray, field.dtype, field.shape.stacked(size_));
    if (wanted.source->copy_all({result.stacked.writable(), result.stacked.bytes.size()})) {
      return result;
    }
  } else {
    result.list.reserve(size_);
  }
  RowScanner scanner(Dataset({wanted}), 0, size_);
  uint8_t* out = result.stacked.writable();
  for (int64_t row = 0; row < size_; ++row) {
    const Value& value = naming_row(*this, row, [&] { return &scanner.read(row); })->front().value;
    if (!result.is_list() && value.kind == Value::Kind::kMissing) {
      for (int64_t i = 0; i < row; ++i) result.list.push_back(result.stacked.row(i).copy());
      result.stacked = {};
    }
    if (result.is_list()) {
      result.list.push_back(value.owner ? value : value.copy());
    } else if (value.dtype == field.dtype && value.shape == field.shape && value.is_array()) {
      out = std::ranges::copy(value.bytes, out).out;
    } else {
      throw SampleError(row, location(row),
                        fmt::format("its '{}' is not {}", name, to_string(field)));
    }
  }
  return result;
}

Dataset Dataset::select(std::span<const std::string> names) const {
  std::vector<Column> columns;
  for (const std::string& name : names) columns.push_back(column(name));
  return Dataset(std::move(columns));
}

Dataset Dataset::rename(const std::map<std::string, std::string>& new_names) const {
  std::vector<Column> columns = *columns_;
  for (const auto& [old_name, new_name] : new_names) {
    columns[&column(old_name) - columns_->data()].name = new_name;
  }
  return Dataset(std::move(columns));
}

Dataset Dataset::with_column(Column column) const {
  if (column.source->size() != size_) {
    fail_argument("column '{}' has {} rows, but the data set has {}", column.name,
                  column.source->size(), size_);
  }
  std::vector<Column> columns = *columns_;
  if (const Column* old = find(column.name)) {
    columns[old - columns_->data()] = std::move(column);
  } else {
    columns.push_back(std::move(column));
  }
  return Dataset(std::move(columns));
}

}  // namespace headrace

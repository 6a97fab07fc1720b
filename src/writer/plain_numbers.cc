#include "writer/plain_numbers.h"

#include <numeric>

#include "dataset/sample_reader.h"
#include "formats/native/cell.h"
#include "headrace/groups.h"

namespace headrace::native {
namespace {

// Where the rows from `row` on leave their group, or are enough for one copy.
int64_t end_of_run(const Source& source, int64_t row, int64_t end) {
  constexpr int64_t kMaxRows = 65'536;
  end = std::min(end, row + kMaxRows);
  const Source::Cell first = source.resolve(row);
  const GroupTable* table = first.source->grouped().table;
  if (table == nullptr) return end;
  const int64_t* bounds = &table->layout().starts[table->group_of(first.row)];
  for (; row < end; ++row) {
    const Source::Cell cell = source.resolve(row);
    if (cell.source != first.source || cell.row < bounds[0] || cell.row >= bounds[1]) break;
  }
  return row;
}

}  // namespace

std::vector<Bytes> plain_numbers(const Dataset& dataset, int64_t begin, int64_t end) try {
  std::vector<Bytes> values(dataset.columns().size());
  std::vector<Column> chosen;
  for (size_t i = 0; i < values.size(); ++i) {
    const Column& column = dataset.columns()[i];
    const std::optional<size_t> row_bytes = dense_bytes(column.field);
    if (!row_bytes || column.field.kind != Field::Kind::kTensor || column.source->traits().remote)
      continue;
    values[i].resize((end - begin) * *row_bytes);
    chosen.push_back(column);
  }
  if (chosen.empty()) return values;
  const Dataset numbers(std::move(chosen));
  const Source& guide = *numbers.heaviest().source;
  std::vector<int64_t> rows;
  for (int64_t row = begin, runs = 0; row < end; row += std::ssize(rows), ++runs) {
    // Rows that leap from group to group are better read ahead.
    if (runs > 4 + (row - begin) / 16) return std::vector<Bytes>(values.size());
    rows.resize(end_of_run(guide, row, end) - row);
    std::iota(rows.begin(), rows.end(), row);
    std::vector<SourcePtr> held;
    if (const Source::Cell cell = guide.resolve(row); cell.source->grouped().table != nullptr)
      held = decode_together(numbers, row, cell);
    for (size_t i = 0; i < values.size(); ++i) {
      const size_t row_bytes = values[i].size() / (end - begin);
      const auto out =
          std::span(values[i]).subspan((row - begin) * row_bytes, rows.size() * row_bytes);
      if (!out.empty() && !dataset.columns()[i].source->copy_rows(rows, out)) values[i] = {};
    }
  }
  return values;
} catch (const Error&) {
  return std::vector<Bytes>(dataset.columns().size());
}

}  // namespace headrace::native

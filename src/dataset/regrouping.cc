#include "dataset/regrouping.h"

#include <algorithm>
#include <numeric>

#include "dataset/block_cache.h"
#include "dataset/sample_reader.h"
#include "headrace/groups.h"

namespace headrace {
namespace {

constexpr int64_t kGroupRows = 1024;
// Stands for a value whose group could not be read. No table holds one of its kind.
constexpr Value::Kind kUnread = Value::Kind::kHostRow;

GroupTable::Layout layout_of(const Dataset& table) {
  GroupTable::Layout layout;
  for (int64_t row = 0; row < table.size(); row += kGroupRows) layout.starts.push_back(row);
  layout.starts.push_back(table.size());
  const uint64_t usual = table.traits().row_bytes / table.columns().size() + sizeof(Value);
  for (const Column& column : table.columns()) {
    const Field& field = column.field;
    layout.row_bytes.push_back(field.dense() ? field.shape.elements() * size_of(field.dtype)
                                             : usual);
  }
  return layout;
}

class NeighbouringRows final : public GroupTable {
 public:
  explicit NeighbouringRows(const Dataset& table) : GroupTable(layout_of(table)), table_(table) {}

  [[nodiscard]] std::string location(int64_t group) const override {
    return table_.location(layout().starts[group]);
  }

 private:
  [[nodiscard]] std::vector<SourcePtr> read(int64_t group,
                                            std::span<const size_t> columns) const override {
    std::vector<int64_t> rows(layout().starts[group + 1] - layout().starts[group]);
    std::iota(rows.begin(), rows.end(), layout().starts[group]);
    std::vector<SourcePtr> sources;
    for (const size_t column : columns)
      sources.push_back(values_of(table_.columns()[column], rows));
    return sources;
  }

  static SourcePtr values_of(const Column& column, const std::vector<int64_t>& rows) try {
    const Field& field = column.field;
    ValueColumn values;
    if (field.dense()) {
      values.stacked =
          Value::allocate(Value::Kind::kArray, field.dtype, field.shape.stacked(std::ssize(rows)));
    }
    const Value& all = values.stacked;
    if (!field.dense() || !column.source->copy_rows(rows, {all.writable(), all.bytes.size()}))
      values = Dataset({column}).take(rows).values(column.name);
    if (values.is_list()) return list_source(values.list);
    return array_source({all.bytes.data(), all.dtype, all.shape, {}, all.owner});
  } catch (const Error&) {
    // Each is then read alone, so that damage costs only its own rows.
    return list_source(std::vector<Value>(rows.size(), {.kind = kUnread}));
  }

  Dataset table_;
};

class RegroupedColumn final : public Source {
 public:
  RegroupedColumn(const Column& column, SourcePtr groups)
      : alone_({column}), groups_(std::move(groups)) {}

  [[nodiscard]] int64_t size() const override { return alone_.size(); }
  [[nodiscard]] uint64_t fingerprint() const override { return base().fingerprint(); }
  [[nodiscard]] Traits traits() const override { return groups_->traits(); }
  [[nodiscard]] std::vector<int64_t> group_starts() const override {
    return groups_->group_starts();
  }
  [[nodiscard]] Grouped grouped() const override { return groups_->grouped(); }

  [[nodiscard]] Value from_group(int64_t row, Value found) const override {
    return found.kind == kUnread ? value(row, {}) : found;
  }
  [[nodiscard]] Value value(int64_t row, ByteView /*fetched*/) const override {
    SampleReader reader;
    Sample sample;
    reader.read(alone_, row, sample);
    return sample.front().value.copy();
  }
  [[nodiscard]] std::string location(int64_t row) const override { return alone_.location(row); }

 private:
  [[nodiscard]] const Source& base() const { return *alone_.columns().front().source; }

  Dataset alone_;
  SourcePtr groups_;
};

}  // namespace

bool is_large_table(const Dataset& dataset) {
  const Source::Traits all = dataset.traits();
  return all.paged && !all.remote && dataset.size() > 0 &&
         all.row_bytes > kKeptTableBytes / dataset.size() &&
         std::ranges::all_of(dataset.columns(), [](const Column& column) {
           const Source::Traits own = column.source->traits();
           return own.paged || (!own.stored && !column.source->needs_host() &&
                                column.field.kind != Field::Kind::kImage &&
                                own.row_bytes <= Source::kPagedBytes);
         });
}

Dataset in_groups(const Dataset& table) {
  const auto groups = std::make_shared<const NeighbouringRows>(table);
  std::vector<Column> columns = table.columns();
  for (size_t i = 0; i < columns.size(); ++i)
    columns[i].source = std::make_shared<RegroupedColumn>(columns[i], group_source(groups, i));
  return Dataset(std::move(columns));
}

}  // namespace headrace

#include "headrace/writer.h"

#include <unistd.h>

#include <algorithm>

#include "writer/transaction.h"

namespace headrace {

using namespace native;

struct Writer::State {
  State(const Location& location, const WriteOptions& given)
      : catalog(std::make_shared<const Catalog>(location)),
        options(given),
        fitter(given.seek_points) {}

  // The place of each of the schema's columns among `given`.
  template <class Columns>
  [[nodiscard]] std::vector<size_t> places_in(const Columns& given) const {
    std::vector<size_t> places(schema.size(), SIZE_MAX);
    for (size_t i = 0; i < given.size(); ++i) {
      const auto found = i < schema.size() && schema[i].name == given[i].name
                             ? schema.begin() + static_cast<ptrdiff_t>(i)
                             : std::ranges::find(schema, given[i].name, &ColumnSpec::name);
      if (found == schema.end()) fail_argument("column '{}' is not in the schema", given[i].name);
      places[found - schema.begin()] = i;
    }
    if (const auto lacking = std::ranges::find(places, SIZE_MAX); lacking != places.end())
      fail_argument("column '{}' is not given", schema[lacking - places.begin()].name);
    if (given.size() != schema.size()) fail_argument("a column is given twice");
    return places;
  }

  // Checks all values before it writes any.
  template <class ValueAt>
  void add(int64_t rows, const ValueAt& value_at) {
    check_usable();
    std::vector<ImageFacts> images;
    ImageFacts facts;
    for (int64_t row = 0; row < rows; ++row) {
      for (size_t column = 0; column < schema.size(); ++column) {
        const Value& value = value_at(row, column);
        fitter.check_given(schema[column], value, facts,
                           rows > 1 ? std::optional(row) : std::nullopt);
        if (value.kind == Value::Kind::kEncodedImage) images.push_back(facts);
      }
    }
    if (rows == 0) return;
    failed = true;  // Unless all is written.
    if (!transaction) transaction = std::make_unique<Transaction>(catalog);
    transaction->set_shard_bytes(options.shard_bytes);
    auto image = images.begin();
    for (int64_t row = 0; row < rows; ++row) {
      for (size_t column = 0; column < schema.size(); ++column) {
        const Value& value = value_at(row, column);
        transaction->add(schema, column, value,
                         value.kind == Value::Kind::kEncodedImage ? *image++ : facts);
      }
    }
    failed = false;
  }

  void check_usable() const {
    if (failed)
      fail(ErrorKind::kIo, "this writer of {} has failed or was aborted", catalog->root());
    if (process != getpid()) fail_argument("a forked process needs a writer of its own");
  }

  std::shared_ptr<const Catalog> catalog;
  WriteOptions options;
  Fitter fitter;
  Schema schema;
  Commit base;  // Empty before the first version.
  std::unique_ptr<Transaction> transaction;
  bool writes_part = false;
  bool failed = false;
  pid_t process = getpid();
};

Writer::Writer(std::unique_ptr<State> state) : state_(std::move(state)) {}
Writer::Writer(Writer&&) noexcept = default;
Writer::~Writer() = default;

Writer Writer::create(const Location& location, Schema schema, const WriteOptions& options) {
  check_storable(schema);
  auto state = std::make_unique<State>(location, options);
  state->schema = std::move(schema);
  state->transaction = Transaction::create(state->catalog);
  return Writer(std::move(state));
}

Writer Writer::append(const Location& location, const WriteOptions& options) {
  auto state = std::make_unique<State>(location, options);
  Manifest newest = state->catalog->open();
  state->schema = std::move(newest.schema);
  state->base = std::move(newest.commit);
  return Writer(std::move(state));
}

Writer Writer::part_of(const Assembly::Ticket& assembly, const WriteOptions& options) {
  auto state = std::make_unique<State>(assembly.location, options);
  state->schema = assembly.schema;
  state->transaction = Transaction::part_of(assembly);
  state->writes_part = true;
  return Writer(std::move(state));
}

Part Writer::finish_part() {
  state_->check_usable();
  if (!state_->writes_part) fail_argument("this writer belongs to no assembly");
  state_->failed = true;
  return state_->transaction->hand_over(state_->transaction->finish_shards());
}

const Schema& Writer::schema() const { return state_->schema; }

void Writer::add_row(const Sample& row) {
  const std::vector<size_t> places = state_->places_in(row);
  state_->add(1,
              [&](int64_t /*row*/, size_t column) -> auto& { return row[places[column]].value; });
}

void Writer::add_rows(std::span<const ValueColumn> columns) {
  const std::vector<size_t> places = state_->places_in(columns);
  const int64_t rows = columns.front().size();
  for (const ValueColumn& column : columns) {
    if (column.size() != rows) {
      fail_argument("column '{}' has {} rows, but column '{}' has {}", column.name, column.size(),
                    columns.front().name, rows);
    }
  }
  state_->add(rows, [&](int64_t row, size_t i) { return columns[places[i]][row]; });
}

void Writer::abort() {
  state_->failed = true;
  state_->transaction.reset();
}

int64_t Writer::commit() {
  State& state = *state_;
  state.check_usable();
  if (state.writes_part) fail_argument("only the assembly commits a part");
  if (!state.transaction) return state.base.version;
  state.failed = true;
  const std::unique_ptr<Transaction> transaction = std::move(state.transaction);
  const std::vector<ShardEntry> shards = transaction->finish_shards();
  state.base = transaction->commit_rows(state.base, state.schema, shards);
  state.failed = false;
  return state.base.version;
}

}  // namespace headrace

// Each run of rows becomes one shard, which is named after all that went into it. So a run that was
// cut off needs no journal: a shard that has the right name is right.

#include <algorithm>
#include <mutex>

#include "base/arithmetic.h"
#include "base/hash.h"
#include "base/tasks.h"
#include "dataset/row_scanner.h"
#include "dataset/sample_reader.h"
#include "headrace/random.h"
#include "headrace/writer.h"
#include "writer/plain_numbers.h"
#include "writer/transaction.h"

namespace headrace {
namespace {

using namespace native;

// Follows from the data alone, so that another run cuts it the same way.
int64_t rows_per_shard(const Dataset& dataset, int64_t begin, int64_t end, uint64_t shard_bytes) {
  constexpr int64_t kProbes = 16;
  constexpr uint64_t kMinShardBytes = uint64_t{8} << 20;
  constexpr uint64_t kWantedShards = 64;  // Enough to keep many cores busy.
  const int64_t probes = std::min(kProbes, end - begin);
  SampleReader reader;
  Sample sample;
  uint64_t bytes = 0;
  for (int64_t i = 0; i < probes; ++i) {
    try {
      reader.read(dataset, begin + (end - begin) / probes * i, sample);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kIo) throw;
      continue;  // It is reported when its turn comes.
    }
    for (const NamedValue& column : sample) bytes += column.value.bytes.size();
  }
  const uint64_t row_bytes = bytes / std::max<int64_t>(probes, 1) + 8;
  const uint64_t share = row_bytes * divide_up<uint64_t>(dataset.size(), kWantedShards);
  return static_cast<int64_t>(std::min(std::max(share, kMinShardBytes), shard_bytes) / row_bytes) +
         1;
}

class Converter {
 public:
  Converter(const Dataset& dataset, const Schema& schema, const Catalog& catalog,
            const Transaction& transaction, const ConvertOptions& options,
            std::optional<std::pair<int64_t, int64_t>> part = {})
      : dataset_(dataset),
        resumes_(!part),
        begin_(part ? part->first : 0),
        end_(part ? part->second : dataset.size()),
        schema_(schema),
        catalog_(catalog),
        transaction_(transaction),
        options_(options),
        shard_rows_(rows_per_shard(dataset, begin_, end_, options.write.shard_bytes)),
        shards_(divide_up(end_ - begin_, shard_rows_)) {
    const Reencoding& reencoding = options.reencoding;
    Manifest columns;
    columns.schema = schema;
    settings_ =
        hash64(encode(columns), make_key({options.write.seek_points ? 1U : 0U,
                                          static_cast<uint64_t>(reencoding.max_side.value_or(0)),
                                          static_cast<uint64_t>(reencoding.quality.value_or(0))}));
  }

  std::vector<ShardEntry> run(Converted& result) {
    run_tasks(std::ssize(shards_), options_.threads, end_ - begin_, options_.progress,
              [&](int64_t task, TaskState& state) { make_shard(task, state, result); });
    std::erase_if(shards_, [](const ShardEntry& shard) { return shard.rows == 0; });
    std::ranges::sort(result.skipped, {}, &SampleError::index);
    return shards_;
  }

 private:
  // The rows of one shard. Numbers go by the column, and the other columns row by row.
  struct Part {
    int64_t begin;
    int64_t end;
    std::vector<Bytes> numbers;
    std::vector<size_t> others = {};
    std::optional<Dataset> rest = {};  // Of the others, if there are any.
  };

  [[nodiscard]] Part part_of(int64_t task) const {
    const int64_t begin = begin_ + task * shard_rows_;
    const int64_t end = std::min(begin + shard_rows_, end_);
    Part part{begin, end, plain_numbers(dataset_, begin, end)};
    std::vector<Column> columns;
    for (size_t i = 0; i < schema_.size(); ++i) {
      if (!part.numbers[i].empty()) continue;
      part.others.push_back(i);
      columns.push_back(dataset_.columns()[i]);
    }
    if (!columns.empty()) part.rest.emplace(std::move(columns));
    return part;
  }

  // Covers the values that are at hand, and the files that the others lie in. Empty if one of them
  // cannot be looked at.
  [[nodiscard]] std::optional<uint64_t> sources_of(const Part& part, const TaskState& state) const
      try {
    uint64_t hash = settings_;
    for (const Bytes& numbers : part.numbers) hash = hash64(numbers, hash);
    if (!part.rest) return hash;
    const Dataset& rest = *part.rest;
    Extent extent;
    std::vector<SourcePtr> held;
    for (int64_t row = part.begin; row < part.end && !state.stopped; ++row) {
      bool decoded = false;
      for (const Column& column : rest.columns()) {
        const Source::Cell cell = column.source->resolve(row);
        extent.stamp = 0;
        if (const Store* store = cell.source->describe(cell.row, extent)) {
          const Store::Status status =
              extent.stamp != 0 ? Store::Status{0, extent.stamp} : store->status(extent.path);
          if (!status.lasting) return std::nullopt;
          hash = hash64(bytes_of(extent.path),
                        make_key({hash, extent.offset, extent.size, status.stamp}));
        } else {
          if (cell.source->grouped().table != nullptr && !std::exchange(decoded, true))
            held = decode_together(rest, row, cell);
          const Value value = cell.source->value(cell.row, {});
          hash = hash64(bytes_of_items(std::span(value.shape.begin(), value.shape.end())),
                        hash64(value.bytes, hash + static_cast<uint64_t>(value.kind)));
        }
      }
    }
    return hash;
  } catch (const Error&) {
    return std::nullopt;
  }

  // The shard of this name, if it is whole. One from which rows were skipped is not.
  [[nodiscard]] std::optional<ShardEntry> earlier(const std::string& name, int64_t rows) const try {
    const std::optional<Piece> footer = read_trailer(catalog_.store(), catalog_.shard_path(name));
    if (!footer) return std::nullopt;
    ShardEntry entry{name, 0, rows, 0, static_cast<uint32_t>(schema_.size()), *footer};
    const Shard shard(std::make_shared<const Catalog>(catalog_),
                      std::make_shared<const Schema>(schema_), entry);
    static_cast<void>(shard.cell(0, 0));
    return entry;
  } catch (const Error&) {
    return std::nullopt;
  }

  void make_shard(int64_t task, TaskState& state, Converted& result) {
    const Part part = part_of(task);
    const int64_t rows = part.end - part.begin;
    const std::optional<uint64_t> sources = resumes_ ? sources_of(part, state) : std::nullopt;
    const std::string name =
        transaction_.shard_name(fmt::format("{}-{:016x}", task, sources.value_or(0)));
    if (const auto entry = sources ? earlier(name, rows) : std::nullopt) {
      shards_[task] = *entry;
      state.done += rows;
      return;
    }
    catalog_.store().remove(catalog_.shard_path(name));

    ShardWriter shard(catalog_, name, schema_);
    std::vector<int64_t> gaps;  // The rows that are skipped, and then the end.
    if (part.rest) {
      gaps = add_rows(part, *part.rest, shard, state, result);
    } else {
      state.done += rows;
    }
    if (state.stopped) return;
    gaps.push_back(part.end);
    for (size_t i = 0; i < schema_.size(); ++i) {
      const ByteView numbers = part.numbers[i];
      const size_t row_bytes = numbers.size() / rows;
      int64_t first = part.begin;
      for (size_t k = 0; k < gaps.size() && !numbers.empty(); first = gaps[k++] + 1)
        shard.add_all(
            i, numbers.subspan((first - part.begin) * row_bytes, (gaps[k] - first) * row_bytes));
    }
    if (shard.rows() > 0) shards_[task] = shard.finish();
  }

  // Returns the rows that it has skipped.
  std::vector<int64_t> add_rows(const Part& part, const Dataset& rest, ShardWriter& shard,
                                TaskState& state, Converted& result) {
    RowScanner scanner(rest, part.begin, part.end);
    Fitter fitter(options_.write.seek_points);
    Sample sample;
    std::vector<ImageFacts> facts(part.others.size());
    std::vector<int64_t> skipped;
    for (int64_t row = part.begin; row < part.end && !state.stopped; ++row, ++state.done) {
      try {
        naming_row(dataset_, row, [&] {
          sample = scanner.read(row);
          for (size_t i = 0; i < sample.size(); ++i) {
            const ColumnSpec& column = schema_[part.others[i]];
            Value& value = sample[i].value;
            value = options_.reencoding.apply(value, column.field);
            fitter.check(column, value, facts[i]);
          }
        });
      } catch (const SampleError& error) {
        if (!options_.skip_errors) {
          throw SampleError(row, error.location(), error.reason(), kSkipAdvice);
        }
        skipped.push_back(row);
        const std::scoped_lock lock(mutex_);
        result.skipped.push_back(error);
        continue;
      }
      for (size_t i = 0; i < sample.size(); ++i)
        shard.add(part.others[i], sample[i].value, facts[i]);
    }
    return skipped;
  }

  const Dataset& dataset_;
  bool resumes_;
  int64_t begin_;
  int64_t end_;
  const Schema& schema_;
  const Catalog& catalog_;
  const Transaction& transaction_;
  const ConvertOptions& options_;
  int64_t shard_rows_;
  std::vector<ShardEntry> shards_;
  uint64_t settings_;
  std::mutex mutex_;
};

Schema schema_of(const Dataset& dataset, const std::map<std::string, Compression>& compression) {
  for (const auto& [name, codec] : compression) static_cast<void>(dataset.column(name));
  Schema schema;
  for (const auto& [name, field, source] : dataset.columns()) {
    if (source->needs_host()) fail_argument("cannot convert '{}': the host holds it", name);
    const auto found = compression.find(name);
    schema.push_back({name, field, found == compression.end() ? Compression::kRaw : found->second});
  }
  return schema;
}

}  // namespace

Converted convert(const Dataset& dataset, const Location& location, const ConvertOptions& options) {
  const Schema schema = schema_of(dataset, options.compression);
  check_storable(schema);
  options.reencoding.check(schema);
  const auto catalog = std::make_shared<const Catalog>(location);
  Converted result;
  {
    const auto transaction = Transaction::create(catalog, "convert");
    const auto shards = Converter(dataset, schema, *catalog, *transaction, options).run(result);
    result.rows = transaction->commit_rows({}, schema, shards).rows;
  }
  remove_leftovers(location);
  return result;
}

Converted convert_part(const Dataset& dataset, int64_t begin, int64_t end,
                       const Assembly::Ticket& assembly, const ConvertOptions& options) {
  if (begin < 0 || end < begin || end > dataset.size())
    fail_argument("there are no rows {} to {}", begin, end);
  if (!std::ranges::equal(schema_of(dataset, {}), assembly.schema,
                          [](const ColumnSpec& a, const ColumnSpec& b) {
                            return a.name == b.name && a.field == b.field;
                          })) {
    fail_argument("the columns are not those of the assembly");
  }
  options.reencoding.check(assembly.schema);
  const Catalog catalog(assembly.location);
  const auto transaction = Transaction::part_of(assembly);
  Converted result;
  result.part = transaction->hand_over(
      Converter(dataset, assembly.schema, catalog, *transaction, options, std::pair(begin, end))
          .run(result));
  result.rows = end - begin - std::ssize(result.skipped);
  return result;
}

}  // namespace headrace

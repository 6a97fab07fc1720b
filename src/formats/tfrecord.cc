#include "dataset/converted.h"
#include "formats/example.h"
#include "formats/formats.h"
#include "formats/reading/records.h"
#include "formats/tfrecord_framing.h"

namespace headrace {
namespace {

constexpr size_t kMaxFeatures = 65'536;

using Summaries = std::map<std::string, FeatureSummary, std::less<>>;

std::string_view data_of(ByteView record) {
  return text_of(record.first(record.size() - kTfCrcBytes));
}

void check_crc(ByteView record) {
  if (!ends_in_its_crc(record)) fail_data("its record fails its checksum");
}

Bytes scan_tfrecord(const InputFile& file, std::atomic<int64_t>& done) {
  Scanner scanner(file, done, &starts_tfrecord);
  std::vector<Place> places;
  Summaries summaries;
  bool examples = true;
  const auto summarize = [&](const Feature& feature) {
    auto found = summaries.find(feature.name);
    if (found == summaries.end()) found = summaries.emplace(feature.name, FeatureSummary()).first;
    if (summaries.size() > kMaxFeatures) fail_data("there are over {} features", kMaxFeatures);
    found->second.add(feature);
  };
  while (!scanner.peek(1).empty()) {
    const uint64_t start = scanner.offset();
    const ByteView head = scanner.take(kTfHeadBytes);
    if (!ends_in_its_crc(head)) scanner.fail_at(start, "a record's length fails its checksum");
    const uint64_t size =
        std::min(WireReader(head, {}).get<uint64_t>(), kMaxReadSize) + kTfCrcBytes;
    const ByteView record = scanner.take(size);
    places.push_back({start + kTfHeadBytes, size});
    try {
      check_crc(record);
      examples = examples && visit_features(data_of(record), summarize);
    } catch (const Error& error) {
      scanner.fail_at(start, error.what());
    }
  }
  Bytes index = scanner.begin_index();
  put_array(index, places);
  put<uint8_t>(index, examples);
  put_list(index, summaries, [](Bytes& out, const auto& entry) {
    put_text(out, entry.first);
    put<FeatureSummary>(out, entry.second);
  });
  return index;
}

// Finds all the features of a record at once, however many columns then ask for theirs.
class FeatureFinder {
 public:
  explicit FeatureFinder(const Summaries& summaries) {
    for (const auto& entry : summaries) numbers_.emplace(entry.first, numbers_.size());
  }

  [[nodiscard]] std::optional<Feature> find(std::string_view data, int64_t row,
                                            size_t column) const {
    struct Found {
      size_t offset = std::string_view::npos;
      size_t size = 0;
      bool sequence = false;
    };
    thread_local std::tuple<uint64_t, int64_t, size_t> last;
    thread_local std::vector<Found> all;
    if (const std::tuple asked(id_, row, data.size()); last != asked) {
      last = {};
      all.assign(numbers_.size(), {});
      const bool sound = visit_features(data, [&](const Feature& feature) {
        const auto number = numbers_.find(feature.name);
        if (number == numbers_.end()) return;
        const size_t offset = feature.message.empty() ? 0 : feature.message.data() - data.data();
        all[number->second] = {offset, feature.message.size(), feature.sequence};
      });
      if (!sound) fail_data("its record is no Example");
      last = asked;
    }
    const auto [offset, size, sequence] = all[column];
    if (offset == std::string_view::npos) return std::nullopt;
    return Feature{{}, data.substr(offset, size), sequence};
  }

 private:
  static inline std::atomic<uint64_t> next_id = 1;

  uint64_t id_ = next_id++;
  std::map<std::string, size_t, std::less<>> numbers_;
};

}  // namespace

Dataset open_tfrecord(const Input& input, const OpenOptions& options) {
  Summaries summaries;
  bool examples = true;
  const auto read_rest = [&](size_t /*number*/, Records::File& file, WireReader& index) {
    file.rows = std::ssize(file.parts.emplace_back(index.array<Place>()));
    examples = index.get<uint8_t>() != 0 && examples;
    for (auto left = index.get<uint32_t>(); left > 0; --left) {
      FeatureSummary& summary = summaries[index.text()];
      summary.add(index.get<FeatureSummary>());
    }
  };
  Records records =
      read_records(input, indexes_of(input, "tfrecord", options, &scan_tfrecord), read_rest);
  records.check = &check_crc;
  const SourcePtr source = record_sources(std::move(records), input)[0];
  if (!examples || summaries.empty()) {
    return Dataset(
        {{"data", Field::bytes(), converted(source, [](const Value& record, int64_t /*row*/) {
            return Value{.kind = Value::Kind::kBytes, .bytes = bytes_of(data_of(record.bytes))};
          })}});
  }
  const auto finder = std::make_shared<const FeatureFinder>(summaries);
  std::vector<Column> columns;
  for (const auto& [name, summary] : summaries) {
    const Field field = summary.field(name);
    const auto take = [finder, field, column = columns.size()](const Value& record, int64_t row) {
      const std::optional<Feature> feature = finder->find(data_of(record.bytes), row, column);
      return feature ? feature_value(*feature, field) : Value();
    };
    columns.push_back({name, field, converted(source, take)});
  }
  return Dataset(std::move(columns));
}

}  // namespace headrace

#include "formats/reading/records.h"

#include <algorithm>

#include "headrace/random.h"

namespace headrace {
namespace {

struct RecordSet : Records {
  RecordSet(Records records, const Input& input)
      : Records(std::move(records)), fingerprint(input.fingerprint()), remote(input.remote()) {
    part_bytes.resize(parts);
    for (File& file : files) {
      file.parts.resize(parts);
      starts.push_back(starts.back() + file.rows);
      for (size_t part = 0; part < parts; ++part) {
        if (!file.parts[part].empty() && std::ssize(file.parts[part]) != file.rows) {
          fail_damaged(file.bytes.file().path, "its index does not fit its rows");
        }
        for (const Place& place : file.parts[part]) part_bytes[part] += place.size;
      }
    }
    for (uint64_t& bytes : part_bytes) bytes = bytes / std::max<int64_t>(starts.back(), 1) + 1;
  }

  [[nodiscard]] size_t file_of(int64_t row) const {
    return std::ranges::upper_bound(starts, row) - starts.begin() - 1;
  }
  [[nodiscard]] Place place(size_t file, size_t part, int64_t row) const {
    const std::vector<Place>& places = files[file].parts[part];
    return places.empty() ? Place{} : places[row - starts[file]];
  }
  // Of the row's last part, since a link may put another one far before it.
  [[nodiscard]] uint64_t offset_of(size_t file, int64_t row) const {
    uint64_t offset = 0;
    for (size_t part = 0; part < parts; ++part) {
      offset = std::max(offset, place(file, part, row).offset + 1);
    }
    return offset - 1;
  }

  uint64_t fingerprint;
  bool remote;
  std::vector<int64_t> starts = {0};
  std::vector<uint64_t> part_bytes;  // For a row, on average.
};

class RecordPart final : public Source {
 public:
  RecordPart(std::shared_ptr<const RecordSet> set, size_t part)
      : set_(std::move(set)), part_(part) {}

  [[nodiscard]] int64_t size() const override { return set_->starts.back(); }
  [[nodiscard]] uint64_t fingerprint() const override {
    return make_key({set_->fingerprint, part_});
  }
  [[nodiscard]] Traits traits() const override {
    uint64_t bytes = 0;
    for (const Records::File& file : set_->files) bytes += file.bytes.file().status.size;
    return {set_->remote, true, true, bytes / std::max<int64_t>(size(), 1)};
  }

  [[nodiscard]] const Store* describe(int64_t row, Extent& extent) const override {
    const size_t index = set_->file_of(row);
    const Place place = set_->place(index, part_, row);
    if (place.offset == Place::kAbsent) return nullptr;
    const InputFile& file = set_->files[index].bytes.file();
    extent = file.extent(place.offset, place.size);
    return &file.store();
  }
  void check(int64_t /*row*/, ByteView fetched) const override {
    if (set_->check != nullptr) set_->check(fetched);
  }
  [[nodiscard]] Value value(int64_t row, ByteView fetched) const override {
    if (set_->place(set_->file_of(row), part_, row).offset == Place::kAbsent) return {};
    return {.kind = Value::Kind::kBytes, .bytes = fetched};
  }
  [[nodiscard]] std::string location(int64_t row) const override {
    const size_t index = set_->file_of(row);
    const uint64_t offset = set_->place(index, part_, row).offset;
    if (offset == Place::kAbsent) return {};
    return fmt::format("{} at byte {}", set_->files[index].bytes.file().path, offset);
  }

 private:
  std::shared_ptr<const RecordSet> set_;
  size_t part_;
};

class RecordGroups final : public GroupTable {
 public:
  explicit RecordGroups(std::shared_ptr<const RecordSet> set)
      : GroupTable(layout_of(*set)), set_(std::move(set)) {}

  [[nodiscard]] std::string location(int64_t group) const override {
    return set_->files[set_->file_of(layout().starts[group])].bytes.file().path;
  }

 private:
  static Layout layout_of(const RecordSet& set) {
    Layout layout{{}, set.part_bytes, set.fingerprint, set.remote};
    for (size_t file = 0; file < set.files.size(); ++file) {
      uint64_t start = 0;
      for (int64_t row = set.starts[file]; row < set.starts[file + 1]; ++row) {
        const uint64_t offset = set.offset_of(file, row);
        if (row == set.starts[file] ||
            (offset > start && set.files[file].bytes.restarts_between(start, offset))) {
          layout.starts.push_back(row);
          start = offset;
        }
      }
    }
    layout.starts.push_back(set.starts.back());
    return layout;
  }

  [[nodiscard]] std::vector<SourcePtr> read(int64_t group,
                                            std::span<const size_t> columns) const override {
    constexpr uint64_t kMaxLead = uint64_t{64} << 20;
    const int64_t first = layout().starts[group];
    const int64_t end = layout().starts[group + 1];
    const size_t file = set_->file_of(first);
    const PlainBytes& bytes = set_->files[file].bytes;
    const uint64_t anchor = set_->offset_of(file, first);
    const auto is_near = [&](const Place& place) {
      return place.offset + place.size + kMaxLead >= anchor;
    };
    uint64_t low = UINT64_MAX;
    uint64_t high = 0;
    for (const size_t part : columns) {
      for (int64_t row = first; row < end; ++row) {
        const Place place = set_->place(file, part, row);
        if (place.offset == Place::kAbsent || !is_near(place)) continue;
        low = std::min(low, place.offset);
        high = std::max(high, place.offset + place.size);
      }
    }
    Scratch<uint8_t> room;
    const ByteView all = low < high ? bytes.read(low, high - low, room) : ByteView();
    std::vector<SourcePtr> sources;
    for (const size_t part : columns) {
      std::vector<Value> values(end - first);
      for (int64_t row = first; row < end; ++row) {
        const Place place = set_->place(file, part, row);
        if (place.offset == Place::kAbsent) continue;
        Value& value = values[row - first];
        Scratch<uint8_t> far;
        value =
            is_near(place)
                ? Value{.kind = Value::Kind::kBytes,
                        .bytes = place.size == 0 ? ByteView()
                                                 : all.subspan(place.offset - low, place.size)}
                : Value::copy_of(Value::Kind::kBytes, bytes.read(place.offset, place.size, far));
        if (set_->check != nullptr) set_->check(value.bytes);
      }
      sources.push_back(list_source(values));
    }
    return sources;
  }

  std::shared_ptr<const RecordSet> set_;
};

}  // namespace

Records read_records(const Input& input, std::vector<Bytes> indexes, const ReadRest& read_rest) {
  Records records;
  for (size_t i = 0; i < indexes.size(); ++i) {
    const Bytes bytes = std::move(indexes[i]);  // So that each is freed as it is read.
    WireReader index(bytes, input.files[i].path);
    read_rest(i, records.files.emplace_back(Records::File{{input.files[i], index}}), index);
  }
  return records;
}

std::vector<SourcePtr> record_sources(Records records, const Input& input) {
  const auto set = std::make_shared<const RecordSet>(std::move(records), input);
  std::shared_ptr<const GroupTable> groups;
  if (std::ranges::any_of(set->files, &PlainBytes::compressed, &Records::File::bytes)) {
    groups = std::make_shared<RecordGroups>(set);
  }
  std::vector<SourcePtr> sources;
  sources.reserve(set->parts);
  for (size_t part = 0; part < set->parts; ++part) {
    sources.push_back(groups ? group_source(groups, part)
                             : std::make_shared<RecordPart>(set, part));
  }
  return sources;
}

}  // namespace headrace

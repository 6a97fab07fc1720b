// MXNet's RecordIO. A record is one frame, or is split into several where its data holds the magic
// number. An image record starts with a header and its labels.

#include <algorithm>
#include <cmath>
#include <sstream>

#include "base/arithmetic.h"
#include "dataset/converted.h"
#include "formats/formats.h"
#include "formats/reading/column_builders.h"
#include "formats/reading/records.h"

namespace headrace {
namespace {

constexpr uint32_t kRecordMagic = 0xCED7230A;

struct RecordFrame {
  enum Part : uint8_t { kWhole, kFirst, kMiddle, kLast };

  uint32_t magic;
  uint32_t word;

  [[nodiscard]] uint32_t part() const { return word >> 29; }
  [[nodiscard]] uint32_t size() const { return word & ((1U << 29) - 1); }
  [[nodiscard]] uint32_t padded() const { return round_up(size(), 4U); }
  [[nodiscard]] bool ends() const { return part() == kWhole || part() == kLast; }
  [[nodiscard]] bool is_sound(bool first) const {
    return magic == kRecordMagic &&
           (first ? part() <= kFirst : part() == kMiddle || part() == kLast);
  }
};

struct ImageRecordHead {
  uint32_t labels;  // The floats that follow; 0 if `label` is the one.
  float label;
  uint64_t id;
  uint64_t second_id;
};

Value joined_frames(const Value& frames, int64_t /*row*/) {
  WireReader in(frames.bytes, "its record");
  Bytes all;
  for (bool first = true;; first = false) {
    const auto frame = in.get<RecordFrame>();
    in.require(frame.is_sound(first), "a frame is malformed");
    const ByteView data = in.bytes(frame.padded()).first(frame.size());
    if (frame.part() == RecordFrame::kWhole) return {.kind = Value::Kind::kBytes, .bytes = data};
    if (!first) put<uint32_t>(all, kRecordMagic);
    put_bytes(all, data);
    if (frame.ends()) return Value::copy_of(Value::Kind::kBytes, all);
  }
}

Value image_in(const Value& record, int64_t /*row*/) {
  WireReader in(record.bytes, "its record");
  in.bytes(in.get<ImageRecordHead>().labels * sizeof(float));
  if (in.rest().empty()) return {};
  return {.kind = Value::Kind::kEncodedImage, .bytes = in.rest()};
}

struct RecordLabels {
  RaggedBuilder<float> labels;
  std::vector<int64_t> ids;
  bool any_vector = false;
  bool images = true;  // Whether every record has room for its header.

  // `start` may lack the rest of a record of `size` bytes, but has its labels if that has them.
  void add(ByteView start, uint64_t size) {
    images = images && size >= sizeof(ImageRecordHead);
    if (!images) return;
    WireReader in(start, {});
    const auto head = in.get<ImageRecordHead>();
    images = head.labels <= in.rest().size() / sizeof(float);
    if (!images) return;
    if (head.labels == 0) labels.items.push_back(head.label);
    for (uint32_t i = 0; i < head.labels; ++i) labels.items.push_back(in.get<float>());
    labels.end_row();
    ids.push_back(static_cast<int64_t>(head.id));
    any_vector |= head.labels > 0;
  }
};

Bytes scan_recordio(const InputFile& file, std::atomic<int64_t>& done) {
  Scanner scanner(file, done);
  std::vector<Place> places;
  RecordLabels found;
  while (!scanner.peek(1).empty()) {
    const uint64_t start = scanner.offset();
    Bytes frames;
    for (bool first = true, ends = false; !ends; first = false) {
      const uint64_t offset = scanner.offset();
      const auto frame = WireReader(scanner.take(sizeof(RecordFrame)), {}).get<RecordFrame>();
      if (!frame.is_sound(first) || frames.size() > kMaxReadSize)
        scanner.fail_at(offset, "there is no sound frame");
      ends = frame.ends();
      if (frame.part() != RecordFrame::kWhole) {
        put<RecordFrame>(frames, frame);
        put_bytes(frames, scanner.take(frame.padded()));
        continue;
      }
      uint32_t labels = 0;
      if (const ByteView next = scanner.peek(sizeof labels); next.size() >= sizeof labels) {
        std::memcpy(&labels, next.data(), sizeof labels);
      }
      const uint64_t wanted =
          std::min<uint64_t>(sizeof(ImageRecordHead) + labels * sizeof(float), frame.size());
      found.add(scanner.take(wanted), frame.size());
      scanner.skip(frame.padded() - wanted);
    }
    if (!frames.empty()) {
      const Value record = joined_frames({.kind = Value::Kind::kBytes, .bytes = frames}, 0);
      found.add(record.bytes, record.bytes.size());
    }
    places.push_back({start, scanner.offset() - start});
  }
  Bytes index = scanner.begin_index();
  put_array(index, places);
  put<uint8_t>(index, found.images);
  put<uint8_t>(index, found.any_vector);
  found.labels.write(index);
  put_array(index, found.ids);
  return index;
}

// The .idx file is not needed, but it shows a file that is cut off between two records.
void check_listed_offsets(const InputFile& file, const std::vector<Place>& places) {
  const std::string_view name = file.name();
  const auto list = file.sibling(std::string(name.substr(0, name.rfind('.'))) + ".idx");
  if (!list) return;
  Scratch<uint8_t> room;
  std::istringstream text(
      std::string(text_of(list->store().read(list->extent(0, list->status.size), room))));
  std::string key;
  for (uint64_t offset = 0; text >> key >> offset;) {
    if (!std::ranges::binary_search(places, offset, {}, &Place::offset)) {
      fail_data(
          "{} has no record at byte {}, which {} names; it is cut off, or they do not belong "
          "together",
          file.path, offset, list->name());
    }
  }
}

Column label_column(RecordLabels found) {
  const std::vector<float>& items = found.labels.items;
  const std::vector<int64_t>& offsets = found.labels.offsets;
  const auto whole = [](float label) {
    return std::abs(label) <= 0x1p24 && label == std::floor(label);
  };
  if (!found.any_vector && std::ranges::all_of(items, whole)) {
    return {"label", Field::tensor(DType::kInt64),
            number_source(std::vector<int64_t>(items.begin(), items.end()), DType::kInt64)};
  }
  if (!found.any_vector)
    return {"label", Field::tensor(DType::kFloat32), number_source(items, DType::kFloat32)};
  const auto differs = [&](int64_t a, int64_t b) { return b - a != offsets[1]; };
  const bool ragged = std::ranges::adjacent_find(offsets, differs) != offsets.end();
  const Field field = Field::tensor(DType::kFloat32, {ragged ? Shape::kRagged : offsets[1]});
  return {"label", field,
          std::move(found.labels).finish(Value::Kind::kArray, DType::kFloat32, {Shape::kRagged})};
}

}  // namespace

Dataset open_recordio(const Input& input, const OpenOptions& options) {
  RecordLabels all;
  const auto read_rest = [&](size_t i, Records::File& file, WireReader& index) {
    file.rows = std::ssize(file.parts.emplace_back(index.array<Place>()));
    check_listed_offsets(input.files[i], file.parts[0]);
    all.images = index.get<uint8_t>() != 0 && all.images;
    all.any_vector |= index.get<uint8_t>() != 0;
    all.labels.append(index);
    std::ranges::copy(index.array<int64_t>(), std::back_inserter(all.ids));
  };
  Records records =
      read_records(input, indexes_of(input, "recordio", options, &scan_recordio), read_rest);
  const SourcePtr source = converted(record_sources(std::move(records), input)[0], &joined_frames);
  if (!all.images) return Dataset({{"data", Field::bytes(), source}});
  const Column ids{"id", Field::tensor(DType::kInt64),
                   number_source(std::move(all.ids), DType::kInt64)};
  return Dataset(
      {{"image", Field::image(), converted(source, &image_in)}, label_column(std::move(all)), ids});
}

}  // namespace headrace

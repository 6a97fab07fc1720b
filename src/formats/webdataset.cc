// Neighbouring members of a tar file whose names agree up to their first dot are one sample.

#include <algorithm>
#include <unordered_map>

#include "base/numbers.h"
#include "base/text.h"
#include "dataset/converted.h"
#include "formats/formats.h"
#include "formats/npy.h"
#include "formats/reading/column_builders.h"
#include "formats/reading/records.h"
#include "formats/tar.h"

namespace headrace {
namespace {

constexpr size_t kMaxExtensions = 1024;
constexpr int64_t kNoClass = INT64_MIN;

enum class Content : uint8_t { kBytes, kImage, kClass, kText, kJson, kArray };

bool is_among(std::string_view text, std::initializer_list<std::string_view> all) {
  return std::ranges::count(all, text) > 0;
}

// By what follows the last dot, or the one before ".gz".
Content content_of(std::string_view extension) {
  if (extension.ends_with(".gz")) extension.remove_suffix(3);
  extension = extension.substr(extension.rfind('.') + 1);
  if (names_image(fmt::format("a.{}", extension))) return Content::kImage;
  if (is_among(extension, {"cls", "cls2", "index", "inx", "id"})) return Content::kClass;
  if (is_among(extension, {"txt", "text", "transcript"})) return Content::kText;
  if (is_among(extension, {"json", "jsn"})) return Content::kJson;
  return extension == "npy" ? Content::kArray : Content::kBytes;
}

// What the members of one extension have in common, in one file or in all.
struct Members {
  std::vector<Place> places = {};
  std::vector<int64_t> classes = {};  // For each row, as long as all are integers.
  bool irregular = false;             // Whether a class is no integer, or arrays differ in kind.
  std::optional<Field> array = {};

  void add_array(const Field& field) {
    if (!array) array = field;
    irregular |= array->dtype != field.dtype || array->shape.size() != field.shape.size();
    array->shape = irregular ? Shape{} : array->shape.merged(field.shape);
  }

  // Classes go into the index, so that a filter reads no file.
  void look_at(Scanner& scanner, uint64_t size, std::string_view extension) try {
    const Content content = content_of(extension);
    if (content != Content::kClass && content != Content::kArray) return;
    const bool inflates = extension.ends_with(".gz");
    const size_t wanted =
        inflates ? std::min(size, kMaxReadSize) : std::min<size_t>(size, kMaxNpyHeader);
    ByteView start = scanner.peek(wanted);
    start = start.first(std::min(wanted, start.size()));
    Bytes plain;
    if (inflates) start = plain = inflate_value(start, "it");
    if (content == Content::kArray) {
      const NpyHeader header = parse_npy_header(start);
      return add_array(Field::tensor(header.dtype, header.shape));
    }
    const std::optional<int64_t> number = integer_in<int64_t>(trimmed(text_of(start)));
    irregular |= !number || *number == kNoClass;
    classes.resize(places.size(), kNoClass);
    classes.back() = number.value_or(0);
  } catch (const Error& error) {
    // A bad member fails when its row is read, and a bad archive at the next header.
    if (error.kind() != ErrorKind::kBadData) throw;
    irregular |= content_of(extension) == Content::kClass;
  }
};

using MembersByExtension = std::map<std::string, Members>;

Bytes encode_index(const Scanner& scanner, const RaggedBuilder<char>& keys,
                   MembersByExtension& all) {
  Bytes index = scanner.begin_index();
  keys.write(index);
  put<uint32_t>(index, all.size());
  for (auto& [extension, members] : all) {
    members.places.resize(keys.offsets.size() - 1);
    put_text(index, extension);
    put_array(index, members.places);
    put_array(index, members.classes);
    put<uint8_t>(index, members.irregular);
    put_text(index, members.array ? name_of(members.array->dtype) : "");
    put_array(index, members.array.value_or(Field()).shape);
  }
  return index;
}

Bytes scan_tar(const InputFile& file, std::atomic<int64_t>& done) {
  Scanner scanner(file, done);
  TarReader tar(scanner);
  RaggedBuilder<char> keys;
  MembersByExtension all;
  struct Earlier {
    Place place;
    int64_t number;  // If it is a class.
  };
  std::unordered_map<std::string, Earlier> earlier;  // For hard links.
  std::string key;
  while (const std::optional<TarReader::Member> member = tar.next()) {
    const std::string_view name = member->name;
    const auto linked = earlier.find(member->link);
    if (!member->link.empty() && linked == earlier.end()) {
      scanner.fail_at(scanner.offset(), fmt::format("{} links to no earlier member", name));
    }
    Earlier& own = earlier[member->name] =
        member->link.empty() ? Earlier{{scanner.offset(), member->size}, kNoClass} : linked->second;
    const size_t base = name.rfind('/') + 1;
    const size_t dot = name.find('.', base);
    const std::string_view top = name.substr(0, name.find('/'));
    if (dot == std::string_view::npos || dot == base ||
        (top.starts_with("__") && top.ends_with("__")))
      continue;
    if (member->symbolic) {
      scanner.fail_at(scanner.offset(),
                      fmt::format("{} is a symbolic link; make the archive with tar -h", name));
    }
    if (keys.offsets.size() == 1 || name.substr(0, dot) != key) {
      key = name.substr(0, dot);
      keys.items.insert(keys.items.end(), key.begin(), key.end());
      keys.end_row();
    }
    const std::string extension = lower_case(name.substr(dot + 1));
    Members& members = all[extension];
    if (members.places.size() == keys.offsets.size() - 1) {
      scanner.fail_at(scanner.offset(), fmt::format("one sample has {} twice", name));
    }
    if (all.size() > kMaxExtensions) {
      fail_data(
          "{} has over {} extensions, such as that of {}; a sample's name ends at its first dot",
          file.path, kMaxExtensions, name);
    }
    members.places.resize(keys.offsets.size() - 1);
    members.places.back() = own.place;
    if (member->link.empty()) {
      members.look_at(scanner, member->size, extension);
      if (!members.classes.empty()) own.number = members.classes.back();
    } else if (content_of(extension) == Content::kClass) {
      members.classes.resize(members.places.size(), kNoClass);
      members.irregular |= (members.classes.back() = own.number) == kNoClass;
    }
  }
  return encode_index(scanner, keys, all);
}

// Puts the usual image files of each sample into one part, unless a sample has two.
void merge_images(std::vector<MembersByExtension>& files) {
  std::vector<std::vector<Place>> merged(files.size());
  const auto is_usual = [](const auto& entry) {
    return is_among(entry.first, {"jpg", "jpeg", "png", "webp"});
  };
  for (size_t i = 0; i < files.size(); ++i) {
    for (const auto& entry : files[i]) {
      if (entry.first == "image") return;
      if (!is_usual(entry)) continue;
      merged[i].resize(entry.second.places.size());
      for (size_t row = 0; row < merged[i].size(); ++row) {
        if (entry.second.places[row].offset == Place::kAbsent) continue;
        if (std::exchange(merged[i][row], entry.second.places[row]).offset != Place::kAbsent)
          return;
      }
    }
  }
  for (size_t i = 0; i < files.size(); ++i) {
    // Under this name it comes first.
    if (std::erase_if(files[i], is_usual) > 0) files[i][".jpg"].places = std::move(merged[i]);
  }
}

SourcePtr class_source(std::vector<int64_t> classes) {
  if (std::ranges::count(classes, kNoClass) == 0)
    return number_source(std::move(classes), DType::kInt64);
  const auto owner =
      std::make_shared<std::pair<std::vector<int64_t>, Bytes>>(std::move(classes), Bytes());
  for (const int64_t number : owner->first) owner->second.push_back(number == kNoClass ? 1 : 0);
  return ragged_source({Value::Kind::kArray,
                        DType::kInt64,
                        {},
                        std::ssize(owner->first),
                        bytes_of_items(owner->first),
                        {},
                        owner->second,
                        owner});
}

Column member_column(const std::string& extension, Members members, SourcePtr source) {
  if (extension.ends_with(".gz")) {
    source = converted(source, [](const Value& value, int64_t /*row*/) {
      return Value::copy_of(Value::Kind::kBytes, inflate_value(value.bytes, "it"));
    });
  }
  Column column{extension == ".jpg" ? "image" : extension, Field::bytes(), source};
  switch (content_of(extension)) {
    case Content::kImage:
      return retyped(column, Field::image());
    case Content::kClass:
      if (members.irregular) return retyped(column, Field::text());
      return {extension, Field::tensor(DType::kInt64), class_source(std::move(members.classes))};
    case Content::kText:
      return retyped(column, Field::text());
    case Content::kJson:
      return retyped(column, Field::json());
    case Content::kArray:
      return npy_column(column,
                        members.array && !members.irregular ? *members.array : Field::object());
    case Content::kBytes:
      break;
  }
  return column;
}

}  // namespace

Dataset open_webdataset(const Input& input, const OpenOptions& options) {
  RaggedBuilder<char> keys;
  std::vector<MembersByExtension> files(input.files.size());
  const auto read_rest = [&](size_t i, Records::File& file, WireReader& index) {
    file.rows = keys.append(index);
    for (auto left = index.get<uint32_t>(); left > 0; --left) {
      Members& members = files[i][index.text()];
      members = {index.array<Place>(), index.array<int64_t>(), index.get<uint8_t>() != 0};
      index.require(std::ssize(members.places) == file.rows, "its index does not fit its rows");
      const std::string dtype = index.text();
      const std::vector<int64_t> shape = index.array<int64_t>();
      if (!dtype.empty()) members.array = Field::tensor(dtype_named(dtype), Shape(shape));
    }
  };
  Records records =
      read_records(input, indexes_of(input, "webdataset", options, &scan_tar), read_rest);
  merge_images(files);

  MembersByExtension all;
  for (const MembersByExtension& file : files) {
    for (const auto& entry : file) all[entry.first];
  }
  records.parts = all.size();
  for (auto& [extension, members] : all) {
    for (size_t i = 0; i < files.size(); ++i) {
      Members& own = files[i][extension];
      records.files[i].parts.push_back(std::move(own.places));
      members.irregular |= own.irregular;
      if (own.array) members.add_array(*own.array);
      if (content_of(extension) == Content::kClass)
        own.classes.resize(records.files[i].rows, kNoClass);
      members.classes.insert(members.classes.end(), own.classes.begin(), own.classes.end());
    }
  }
  const std::vector<SourcePtr> sources = record_sources(std::move(records), input);
  std::vector<Column> columns;
  for (auto& [extension, members] : all) {
    columns.push_back(member_column(extension, std::move(members), sources[columns.size()]));
  }
  columns.push_back({"__key__", Field::text(), std::move(keys).finish(Value::Kind::kText)});
  return Dataset(std::move(columns));
}

}  // namespace headrace

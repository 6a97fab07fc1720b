#include <fmt/ranges.h>
#include <fnmatch.h>

#include <algorithm>

#include "base/fail.h"
#include "base/text.h"
#include "dataset/converted.h"
#include "formats/formats.h"
#include "formats/image_files.h"

namespace headrace {
namespace {

void check_options(const Format& format, const Input& input, const OpenOptions& options) {
  for (const auto& [name, given] : std::initializer_list<std::pair<std::string_view, bool>>{
           {"labels", options.labels.has_value()},
           {"version", options.version.has_value()},
           {"delimiter", options.delimiter.has_value()},
           {"decimal", options.decimal.has_value()},
           {"header", options.header.has_value() || !options.names.empty()},
           {"skip_rows", options.skip_rows.has_value()},
           {"encoding", !options.encoding.empty()},
           {"datum", options.datum.has_value()}}) {
    if (!given || std::ranges::count(format.options, name) > 0) continue;
    const std::string& path = input.files[0].path;
    if (name == "version")
      fail_argument("{} has no versions, since it is not a native data set", path);
    if (name == "labels") fail_argument("labels is for folders of images, and {} is not one", path);
    fail_argument("the format of {} is {}, which has no option {}", path, format.name, name);
  }
}

}  // namespace

bool Format::names(std::string_view file_name) const {
  std::string lower = lower_case(file_name);
  if (lower.ends_with(".gz")) lower.resize(lower.size() - 3);
  return std::ranges::any_of(patterns, [&](const char* pattern) {
    return fnmatch(pattern, lower.c_str(), FNM_EXTMATCH) == 0;
  });
}

std::span<const Format> formats() {
  using enum Format::Claim;
  static const std::vector<Format> all = {
      {"headrace", kFolder, {}, {"version"}, &open_native},
      {"folder", kFolder, {}, {"labels"}, &open_folder},
      {"zarr", kFolder, {".zarray", ".zgroup", "zarr.json"}, {}, nullptr},
      {"n5", kFolder, {"attributes.json"}, {}, nullptr},
      {"cifar",
       kFiles,
       {"cifar-10?(0)-@(python|binary).tar", "@(data_batch_[1-5]|test_batch)?(.bin)"},
       {},
       nullptr},
      {"idx", kFiles, {"*idx[1-4]-?(u)@(byte|int|short|float|double)"}, {}, nullptr},
      {"webdataset", kFiles, {"*.tar", "*.tgz"}, {}, &open_webdataset},
      {"parquet", kFiles, {"*.parquet", "*.parq", "*.pq"}, {}, nullptr},
      {"arrow", kFiles, {"*.arrow", "*.arrows", "*.feather", "*.ipc"}, {}, nullptr},
      {"tfrecord",
       kFiles,
       {"*.@(tfrecord?(s)|tfrec|record)?(-*|.zlib|.z)", "*-+([0-9])-of-+([0-9])"},
       {},
       &open_tfrecord},
      {"recordio", kFiles, {"*.rec"}, {}, &open_recordio},
      {"lmdb", kFiles, {"!(lock).mdb", "*.lmdb"}, {"datum"}, &open_lmdb},
      {"hdf5", kFiles, {"*.h5", "*.hdf5", "*.hdf"}, {}, nullptr},
      {"npy", kWeakFiles, {"*.npy"}, {}, nullptr},
      {"npz", kWeakFiles, {"*.npz"}, {}, nullptr},
      {"tokens", kWeakFiles, {"*.bin"}, {}, nullptr},
      {"jsonl", kWeakFiles, {"*.jsonl", "*.ndjson"}, {"encoding"}, &open_json_lines},
      {"coco", kWeakFiles, {"*.json"}, {}, &open_coco},
      {"csv",
       kWeakFiles,
       {"*.csv", "*.tsv"},
       {"delimiter", "decimal", "header", "skip_rows", "encoding"},
       &open_csv},
      {"text", kWeakFiles, {"*.txt"}, {"skip_rows", "encoding"}, &open_text_lines},
  };
  return all;
}

const Format* format_of_file(std::string_view name) {
  const auto found = std::ranges::find_if(formats(), [&](const Format& format) {
    return format.claim != Format::Claim::kFolder && format.names(name);
  });
  return found == formats().end() ? nullptr : &*found;
}

const Format& format_named(std::string_view name) {
  const std::map<std::string_view, std::string_view> other_names = {
      {"tar", "webdataset"}, {"tsv", "csv"}, {"mnist", "idx"}, {"lines", "text"}};
  if (other_names.contains(name)) name = other_names.at(name);
  std::vector<std::string_view> names;
  for (const Format& format : formats()) {
    if (format.name == name) return format;
    names.push_back(format.name);
  }
  fail_argument("unknown format '{}'; the formats are: {}", name, fmt::join(names, ", "));
}

Dataset apply_schema(const Dataset& dataset, const Input& input, const OpenOptions& options) {
  std::vector<Column> columns = dataset.columns();
  for (const auto& [name, field] : options.schema) {
    Column& column = columns[&dataset.column(name) - dataset.columns().data()];
    if (field == column.field) continue;
    if (field.kind == Field::Kind::kClassLabel) {
      if (column.field.kind == Field::Kind::kBytes) column = retyped(column, Field::text());
      // Without names, they are those that the column holds.
      const auto names = field.names.empty() ? std::nullopt : std::optional(field.names);
      column = Dataset({column}).encode_labels(name, names).columns().front();
    } else if (field.kind == Field::Kind::kImage && column.field.kind == Field::Kind::kText) {
      column = retyped({name, Field::image(), listed_images(dataset.values(name), input, options)},
                       field);
    } else {
      column = retyped(column, field);
    }
  }
  return Dataset(std::move(columns));
}

Dataset open(const Input& input, const OpenOptions& options) {
  const Format& format = format_named(input.format);
  if (format.open == nullptr) {
    fail_argument("{} is {}, which only the Python package reads", input.files[0].path,
                  format.name);
  }
  check_options(format, input, options);
  if (format.claim != Format::Claim::kFolder) {
    return apply_schema(format.open(input, options), input, options);
  }
  std::vector<Dataset> parts;
  for (const InputFile& folder : input.files) {
    const Input one{input.format, {folder}};
    parts.push_back(apply_schema(format.open(one, options), one, options));
  }
  return parts.size() == 1 ? parts[0] : concat(parts);
}

Dataset open(const Location& location, const OpenOptions& options) {
  return open(find_input(std::span(&location, 1), options.format), options);
}

}  // namespace headrace

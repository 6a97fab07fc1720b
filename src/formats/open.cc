#include <filesystem>

#include "base/fail.h"
#include "formats/folder.h"
#include "headrace/dataset.h"

namespace headrace {
namespace {

Dataset apply_schema(Dataset dataset, const std::map<std::string, Field>& schema) {
  for (const auto& [name, field] : schema) {
    Column column = dataset.column(name);
    if (field == column.field) continue;
    if (field.kind == Field::Kind::kClassLabel) {
      dataset = dataset.encode_labels(name, field.names);
      continue;
    }
    if (field.kind != Field::Kind::kImage || column.field.kind != Field::Kind::kImage) {
      fail_argument("column '{}' holds {} and cannot be read as {}", name, to_string(column.field),
                    to_string(field));
    }
    if (field.channels != 1 && field.channels != 3) {
      fail_argument("image files are decoded to 1 or 3 channels, not {}", field.channels);
    }
    column.field = field;
    dataset = dataset.with_column(std::move(column));
  }
  return dataset;
}

}  // namespace

Dataset open(const std::string& path, const OpenOptions& options) {
  if (!options.format.empty() && options.format != "folder") {
    fail_argument("unknown format '{}'; the formats are: folder", options.format);
  }
  if (path.find('\0') != std::string::npos) fail_argument("the path has a null character");
  const std::shared_ptr<const Store> store = file_store();
  switch (store->kind_of(path)) {
    case Store::EntryKind::kNone:
      fail(ErrorKind::kNotFound, "no such file or folder: {}", path);
    case Store::EntryKind::kFile:
      fail_argument("{} is a file; give a folder of images or of class folders", path);
    case Store::EntryKind::kFolder:
      break;
  }
  // The data set must stay the same if the process changes its folder.
  return apply_schema(open_folder(store, std::filesystem::absolute(path), options), options.schema);
}

}  // namespace headrace

#include "base/fail.h"
#include "formats/folder.h"
#include "formats/native/native.h"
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

Dataset open(const Location& location, const OpenOptions& options) {
  if (!options.format.empty() && options.format != "folder" && options.format != "headrace") {
    fail_argument("unknown format '{}'; the formats are: folder, headrace", options.format);
  }
  const std::string& path = location.path();
  const auto catalog = std::make_shared<const native::Catalog>(location, true);
  if (options.format.empty() ? catalog->exists() : options.format == "headrace") {
    if (options.labels) fail_argument("labels is for folders of images, and {} is not one", path);
    return apply_schema(native::open_version(catalog, catalog->open(options.version)),
                        options.schema);
  }
  switch (location.store()->kind_of(path)) {
    case Store::EntryKind::kNone:
      fail(ErrorKind::kNotFound, "no such file or folder: {}", path);
    case Store::EntryKind::kFile:
      fail_argument(
          "{} is a file; give a folder of images, of class folders or of a native data set", path);
    case Store::EntryKind::kFolder:
      break;
  }
  if (options.version) fail_argument("{} has no versions, since it is not a native data set", path);
  return apply_schema(open_folder(location.pinned_store(), path, options), options.schema);
}

}  // namespace headrace

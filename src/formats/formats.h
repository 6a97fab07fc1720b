// The formats, each with the names and the first bytes by which it is known.

#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "headrace/input.h"

namespace headrace {

struct Format {
  enum class Claim : uint8_t {
    kFiles,
    kWeakFiles,  // Such files often lie beside data, so a folder is of them only if of nothing
                 // else.
    kFolder,     // A folder that holds one of the names.
  };

  std::string_view name;
  Claim claim;
  // Patterns for a file's name in lower case, which may also end in ".gz".
  std::vector<const char*> patterns;
  std::vector<std::string_view> options;              // Of OpenOptions, beside `schema`.
  Dataset (*open)(const Input&, const OpenOptions&);  // Null if the host reads it.

  [[nodiscard]] bool names(std::string_view file_name) const;
};

// A name belongs to the first that takes it.
std::span<const Format> formats();
// Of a file, by its name alone; null if that shows none.
const Format* format_of_file(std::string_view name);
// Throws an Error that lists them.
const Format& format_named(std::string_view name);

Dataset open_coco(const Input& input, const OpenOptions& options);
Dataset open_csv(const Input& input, const OpenOptions& options);
Dataset open_folder(const Input& input, const OpenOptions& options);
Dataset open_json_lines(const Input& input, const OpenOptions& options);
Dataset open_lmdb(const Input& input, const OpenOptions& options);
Dataset open_native(const Input& input, const OpenOptions& options);
Dataset open_recordio(const Input& input, const OpenOptions& options);
Dataset open_text_lines(const Input& input, const OpenOptions& options);
Dataset open_tfrecord(const Input& input, const OpenOptions& options);
Dataset open_webdataset(const Input& input, const OpenOptions& options);

bool names_image(std::string_view name);
inline bool is_hidden(std::string_view name) { return name.starts_with('.') || name == "__MACOSX"; }

}  // namespace headrace

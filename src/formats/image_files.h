#pragma once

#include <memory>
#include <string>
#include <vector>

#include "headrace/input.h"

namespace headrace {

// The paths of some files, end to end in one string.
struct FileList {
  std::shared_ptr<const Store> store;
  std::string root;  // With a final slash. Paths are relative to it, unless they are absolute.
  std::string paths;
  std::vector<size_t> starts{0};
  std::vector<uint64_t> stamps;  // Of each, or of none.
  uint64_t bytes = 0;            // Of all, if that is known.

  [[nodiscard]] int64_t size() const { return std::ssize(starts) - 1; }
  [[nodiscard]] std::string_view path(int64_t row) const {
    return std::string_view(paths).substr(starts[row], starts[row + 1] - starts[row]);
  }
  void end_path() { starts.push_back(paths.size()); }
};

// An empty path is a missing value.
SourcePtr image_files(std::shared_ptr<const FileList> files);
SourcePtr file_paths(std::shared_ptr<const FileList> files);

// Finds the folder that the paths of a list start from: `options.images`, or else the first that
// holds one of its first files among the list's own folder and `usual` ones, which are relative to
// that. Throws Error if there is none.
void find_images(FileList& files, const InputFile& list, const OpenOptions& options,
                 const std::vector<std::string>& usual = {});

// The images that a column of paths names.
SourcePtr listed_images(const ValueColumn& paths, const Input& input, const OpenOptions& options);

}  // namespace headrace

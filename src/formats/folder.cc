// A folder of images, or of class folders, in the order of torchvision's ImageFolder.

#include <algorithm>
#include <array>

#include "base/fail.h"
#include "base/tasks.h"
#include "base/text.h"
#include "formats/formats.h"
#include "formats/image_files.h"

namespace headrace {
namespace {

constexpr size_t kMaxDepth = 32;

void add_files(FileList& files, std::string_view folder, const std::vector<Store::Entry>& entries) {
  for (const auto& [name, status] : entries) {
    if (files.store->remote()) files.stamps.push_back(status.stamp);
    files.bytes += status.size;
    files.paths.append(folder).append(folder.empty() ? "" : "/").append(name);
    files.end_path();
  }
}

// The images and the folders in one folder, each sorted.
Store::Listing list_visible(const Store& store, const std::string& folder) {
  Store::Listing listing = store.list(folder);
  std::erase_if(listing.files, [](const Store::Entry& file) { return !names_image(file.name); });
  std::erase_if(listing.folders, is_hidden);
  std::ranges::sort(listing.files, {}, &Store::Entry::name);
  std::ranges::sort(listing.folders);
  return listing;
}

using ImagesByFolder = std::map<std::string, std::vector<Store::Entry>>;

void walk(const Store& store, const std::string& root, const std::string& folder,
          std::vector<std::string>& ancestors, ImagesByFolder& found) {
  Store::Listing listing = list_visible(store, root + folder);
  // A web server hides that two paths lead to one folder.
  if (std::ranges::count(ancestors, listing.identity) > 0 || ancestors.size() > kMaxDepth) {
    fail_data("{}{} links back to a folder that holds it, so its images would repeat without end",
              root, folder);
  }
  found[folder] = std::move(listing.files);
  ancestors.push_back(listing.identity);
  for (const std::string& name : listing.folders) {
    walk(store, root, fmt::format("{}/{}", folder, name), ancestors, found);
  }
  ancestors.pop_back();
}

}  // namespace

// The extension says which files are samples. Their content says how to decode them.
bool names_image(std::string_view name) {
  constexpr std::array<std::string_view, 16> kExtensions = {
      "jpg", "jpeg", "png",  "webp", "jpe", "jfif", "mpo", "bmp",
      "gif", "tif",  "tiff", "ppm",  "pgm", "pbm",  "pnm", "avif"};
  const size_t dot = name.rfind('.');
  if (dot == std::string_view::npos || is_hidden(name)) return false;
  return std::ranges::find(kExtensions, lower_case(name.substr(dot + 1))) != kExtensions.end();
}

Dataset open_folder(const Input& input, const OpenOptions& options) {
  const std::string& path = input.files[0].path;
  const auto files = std::make_shared<FileList>();
  files->store = input.files[0].location.pinned_store();
  files->root = path.ends_with('/') ? path : path + '/';
  const Store& store = *input.files[0].location.store();
  Store::Listing top = list_visible(store, path);
  if (options.labels != true) add_files(*files, "", top.files);
  const int64_t loose = files->size();

  const auto labels = std::make_shared<std::vector<int64_t>>();
  // Many classes at once, since a listing may wait for a network, but not all, for their memory.
  constexpr int64_t kClassesAtOnce = 256;
  for (int64_t first = 0; first < std::ssize(top.folders); first += kClassesAtOnce) {
    std::vector<ImagesByFolder> found(std::min(kClassesAtOnce, std::ssize(top.folders) - first));
    const int threads = files->store->remote() ? kWaitingThreads : 0;
    run_tasks(std::ssize(found), threads, 0, {}, [&](int64_t task, TaskState& /*state*/) {
      std::vector<std::string> ancestors = {top.identity};
      walk(store, files->root, top.folders[first + task], ancestors, found[task]);
    });
    for (int64_t i = 0; i < std::ssize(found); ++i) {
      for (const auto& [folder, entries] : found[i]) add_files(*files, folder, entries);
      labels->resize(files->size(), first + i);
    }
  }
  if (files->size() == 0) {
    fail(ErrorKind::kNotFound, "no image files (.jpg, .png, .webp and the like) in {}{}",
         options.labels == true ? "the subfolders of " : "", path);
  }
  if (!options.labels && loose > 0 && files->size() > loose) {
    fail_argument(
        "{} has images both at its top ({}) and in subfolders ({}); pass labels=True to take the "
        "subfolders as classes and leave the rest, or labels=False to take all without labels",
        path, files->path(0), files->path(loose));
  }

  std::vector<Column> columns = {{"image", Field::image(), image_files(files)}};
  if (options.labels.value_or(loose == 0)) {
    columns.push_back({"label", Field::class_label(std::move(top.folders)),
                       array_source({labels->data(), DType::kInt64, {files->size()}, {}, labels})});
  }
  columns.push_back({"path", Field::text(), file_paths(files)});
  return Dataset(std::move(columns));
}

}  // namespace headrace

#include "formats/folder.h"

#include <algorithm>
#include <array>

#include "base/fail.h"
#include "base/hash.h"
#include "base/tasks.h"
#include "base/text.h"

namespace headrace {
namespace {

constexpr size_t kMaxDepth = 32;

bool hidden(std::string_view name) { return name.starts_with('.') || name == "__MACOSX"; }

// The extension says which files are samples. Their content says how to decode them.
bool names_image(std::string_view name) {
  constexpr std::array<std::string_view, 16> kExtensions = {
      "jpg", "jpeg", "png",  "webp", "jpe", "jfif", "mpo", "bmp",
      "gif", "tif",  "tiff", "ppm",  "pgm", "pbm",  "pnm", "avif"};
  const size_t dot = name.rfind('.');
  if (dot == std::string_view::npos || hidden(name)) return false;
  return std::ranges::find(kExtensions, lower_case(name.substr(dot + 1))) != kExtensions.end();
}

// The relative paths of the samples, end to end in one string.
struct FileList {
  std::shared_ptr<const Store> store;
  std::string root;  // With a final slash.
  std::string paths;
  std::vector<size_t> starts{0};
  std::vector<uint64_t> stamps;  // Only of a remote store's files.
  uint64_t bytes = 0;            // Of all, if the listing tells.

  [[nodiscard]] int64_t size() const { return std::ssize(starts) - 1; }
  [[nodiscard]] std::string_view path(int64_t row) const {
    return std::string_view(paths).substr(starts[row], starts[row + 1] - starts[row]);
  }
  void add(std::string_view folder, const std::vector<Store::Entry>& entries) {
    for (const auto& [name, status] : entries) {
      if (store->remote()) stamps.push_back(status.stamp);
      bytes += status.size;
      paths.append(folder).append(folder.empty() ? "" : "/").append(name);
      starts.push_back(paths.size());
    }
  }
};

// The images and the folders in one folder, each sorted.
Store::Listing list_visible(const Store& store, const std::string& folder) {
  Store::Listing listing = store.list(folder);
  std::erase_if(listing.files, [](const Store::Entry& file) { return !names_image(file.name); });
  std::erase_if(listing.folders, hidden);
  std::ranges::sort(listing.files, {}, &Store::Entry::name);
  std::ranges::sort(listing.folders);
  return listing;
}

using ImagesByFolder = std::map<std::string, std::vector<Store::Entry>>;

void walk(const FileList& files, const std::string& folder, std::vector<std::string>& ancestors,
          ImagesByFolder& found) {
  Store::Listing listing = list_visible(*files.store, files.root + folder);
  // A web server hides that two paths lead to one folder.
  if (std::ranges::count(ancestors, listing.identity) > 0 || ancestors.size() > kMaxDepth) {
    fail_data("{}{} links back to a folder that holds it, so its images would repeat without end",
              files.root, folder);
  }
  found[folder] = std::move(listing.files);
  ancestors.push_back(listing.identity);
  for (const std::string& name : listing.folders) {
    walk(files, fmt::format("{}/{}", folder, name), ancestors, found);
  }
  ancestors.pop_back();
}

class FileSource : public Source {
 public:
  explicit FileSource(std::shared_ptr<const FileList> files) : files_(std::move(files)) {}

  [[nodiscard]] int64_t size() const override { return files_->size(); }
  [[nodiscard]] uint64_t fingerprint() const override { return hash64(bytes_of(files_->paths)); }
  [[nodiscard]] std::string location(int64_t row) const override {
    return files_->root + std::string(files_->path(row));
  }

 protected:
  [[nodiscard]] const FileList& files() const { return *files_; }

 private:
  std::shared_ptr<const FileList> files_;
};

class ImageFiles final : public FileSource {
 public:
  using FileSource::FileSource;

  [[nodiscard]] Traits traits() const override {
    return {files().store->remote(), true, false, files().bytes / size()};
  }
  [[nodiscard]] const Store* describe(int64_t row, Extent& extent) const override {
    extent.path.assign(files().root).append(files().path(row));
    extent.offset = 0;
    extent.size = Extent::kToEnd;
    extent.stamp = files().stamps.empty() ? 0 : files().stamps[row];
    return files().store.get();
  }
  [[nodiscard]] Value value(int64_t /*row*/, ByteView fetched) const override {
    return {Value::Kind::kEncodedImage, DType::kUint8, {}, fetched, nullptr};
  }
};

class FilePaths final : public FileSource {
 public:
  using FileSource::FileSource;

  [[nodiscard]] Value value(int64_t row, ByteView /*fetched*/) const override {
    return {Value::Kind::kText, DType::kUint8, {}, bytes_of(files().path(row)), nullptr};
  }
};

}  // namespace

Dataset open_folder(std::shared_ptr<const Store> store, const std::string& path,
                    const OpenOptions& options) {
  const auto files = std::make_shared<FileList>();
  files->store = std::move(store);
  files->root = path.ends_with('/') ? path : path + '/';
  Store::Listing top = list_visible(*files->store, path);
  if (options.labels != true) files->add("", top.files);
  const int64_t loose = files->size();

  const auto labels = std::make_shared<std::vector<int64_t>>();
  // Many classes at once, since a listing may wait for a network, but not all, for their memory.
  constexpr int64_t kClassesAtOnce = 256;
  for (int64_t first = 0; first < std::ssize(top.folders); first += kClassesAtOnce) {
    std::vector<ImagesByFolder> found(std::min(kClassesAtOnce, std::ssize(top.folders) - first));
    const int threads = files->store->remote() ? kWaitingThreads : 0;
    run_tasks(std::ssize(found), threads, 0, {}, [&](int64_t task, TaskState& /*state*/) {
      std::vector<std::string> ancestors = {top.identity};
      walk(*files, top.folders[first + task], ancestors, found[task]);
    });
    for (int64_t i = 0; i < std::ssize(found); ++i) {
      for (const auto& [folder, entries] : found[i]) files->add(folder, entries);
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

  std::vector<Column> columns = {{"image", Field::image(), std::make_shared<ImageFiles>(files)}};
  if (options.labels.value_or(loose == 0)) {
    columns.push_back({"label", Field::class_label(std::move(top.folders)),
                       array_source({labels->data(), DType::kInt64, {files->size()}, {}, labels})});
  }
  columns.push_back({"path", Field::text(), std::make_shared<FilePaths>(files)});
  return Dataset(std::move(columns));
}

}  // namespace headrace

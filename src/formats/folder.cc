#include "formats/folder.h"

#include <algorithm>
#include <array>

#include "base/fail.h"
#include "base/hash.h"

namespace headrace {
namespace {

bool hidden(std::string_view name) { return name.starts_with('.') || name == "__MACOSX"; }

// The extension says which files are samples. Their content says how to decode them.
bool names_image(std::string_view name) {
  constexpr std::array<std::string_view, 16> kExtensions = {
      "jpg", "jpeg", "png",  "webp", "jpe", "jfif", "mpo", "bmp",
      "gif", "tif",  "tiff", "ppm",  "pgm", "pbm",  "pnm", "avif"};
  const size_t dot = name.rfind('.');
  if (dot == std::string_view::npos || hidden(name)) return false;
  std::string extension(name.substr(dot + 1));
  for (char& letter : extension) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return std::ranges::find(kExtensions, extension) != kExtensions.end();
}

// The relative paths of the samples, end to end in one string.
struct FileList {
  std::shared_ptr<const Store> store;
  std::string root;  // With a final slash.
  std::string paths;
  std::vector<size_t> starts{0};

  [[nodiscard]] int64_t size() const { return std::ssize(starts) - 1; }
  [[nodiscard]] std::string_view path(int64_t row) const {
    return std::string_view(paths).substr(starts[row], starts[row + 1] - starts[row]);
  }
  void add(std::string_view folder, const std::vector<std::string>& names) {
    for (const std::string& name : names) {
      paths.append(folder).append(folder.empty() ? "" : "/").append(name);
      starts.push_back(paths.size());
    }
  }
};

// The images and the folders in one folder, each sorted.
Store::Listing list_visible(const Store& store, const std::string& folder) {
  Store::Listing listing = store.list(folder);
  std::erase_if(listing.files, [](const std::string& name) { return !names_image(name); });
  std::erase_if(listing.folders, hidden);
  std::ranges::sort(listing.files);
  std::ranges::sort(listing.folders);
  return listing;
}

using ImagesByFolder = std::map<std::string, std::vector<std::string>>;

void walk(const FileList& files, const std::string& folder, std::vector<std::string>& ancestors,
          ImagesByFolder& found) {
  Store::Listing listing = list_visible(*files.store, files.root + folder);
  if (std::ranges::find(ancestors, listing.identity) != ancestors.end()) {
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

  [[nodiscard]] const Store* describe(int64_t row, Extent& extent) const override {
    extent.path.assign(files().root).append(files().path(row));
    extent.offset = 0;
    extent.size = Extent::kToEnd;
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
  std::vector<std::string> ancestors = {top.identity};
  for (size_t label = 0; label < top.folders.size(); ++label) {
    ImagesByFolder found;
    walk(*files, top.folders[label], ancestors, found);
    for (const auto& [folder, names] : found) files->add(folder, names);
    labels->resize(files->size(), static_cast<int64_t>(label));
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

#include "formats/image_files.h"

#include <algorithm>

#include "base/fail.h"
#include "base/hash.h"
#include "base/text.h"

namespace headrace {
namespace {

bool is_absolute(std::string_view path) {
  return path.starts_with('/') || path.find("://") != std::string_view::npos;
}

class FileSource : public Source {
 public:
  explicit FileSource(std::shared_ptr<const FileList> files) : files_(std::move(files)) {}

  [[nodiscard]] int64_t size() const override { return files_->size(); }
  [[nodiscard]] uint64_t fingerprint() const override { return hash64(bytes_of(files_->paths)); }
  [[nodiscard]] std::string location(int64_t row) const override {
    const std::string_view path = files_->path(row);
    return (path.starts_with('/') ? "" : files_->root) + std::string(path);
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
    return {files().store->remote(), true, false, files().bytes / std::max<int64_t>(size(), 1)};
  }
  [[nodiscard]] const Store* describe(int64_t row, Extent& extent) const override {
    const std::string_view path = files().path(row);
    if (path.empty()) return nullptr;
    extent.path.assign(path.starts_with('/') ? "" : files().root).append(path);
    extent.offset = 0;
    extent.size = Extent::kToEnd;
    extent.stamp = files().stamps.empty() ? 0 : files().stamps[row];
    return files().store.get();
  }
  [[nodiscard]] Value value(int64_t row, ByteView fetched) const override {
    if (files().path(row).empty()) return {};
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

// Resolves each ".." that follows a name, since S3 does not.
std::string joined(std::string folder, std::string_view path) {
  for (; path.starts_with("../") || path == "..";
       path.remove_prefix(std::min<size_t>(3, path.size()))) {
    folder.resize(folder.rfind('/', folder.size() - 2) + 1);
  }
  return path.empty() ? folder : folder.append(path) + '/';
}

bool holds_a_first_file(const FileList& files) {
  for (int64_t row = 0, tried = 0; row < files.size() && tried < 4; ++row) {
    if (files.path(row).empty()) continue;
    ++tried;
    try {
      static_cast<void>(files.store->status(files.root + std::string(files.path(row))));
      return true;
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kIo) throw;
    }
  }
  return files.paths.empty();
}

}  // namespace

SourcePtr image_files(std::shared_ptr<const FileList> files) {
  return std::make_shared<ImageFiles>(std::move(files));
}

SourcePtr file_paths(std::shared_ptr<const FileList> files) {
  return std::make_shared<FilePaths>(std::move(files));
}

void find_images(FileList& files, const InputFile& list, const OpenOptions& options,
                 const std::vector<std::string>& usual) {
  const std::string& given = options.images;
  const bool folder = list.status.stamp == 0;
  const std::string beside =
      folder ? list.path + '/' : list.path.substr(0, list.path.rfind('/') + 1);
  std::vector<std::pair<Location, std::string>> candidates;
  if (given.empty()) {
    candidates.emplace_back(list.location, beside);
    for (const std::string& each : usual)
      candidates.emplace_back(list.location, joined(beside, each));
  } else {
    if (!is_absolute(given)) {
      candidates.emplace_back(list.location, joined(beside, given));
      candidates.emplace_back(list.location, joined(beside, "../" + given));
    }
    const Location place = list.location.with_settings(given);
    candidates.emplace_back(place, place.path() + '/');
  }
  // A list is somebody's text, so it must not steer requests, or reads of this machine's files.
  bool all_absolute = true;
  for (int64_t row = 0; row < files.size(); ++row) {
    const std::string_view path = files.path(row);
    all_absolute = all_absolute && (path.empty() || path.starts_with('/'));
    if (path.find("://") != std::string_view::npos || path.find('\0') != std::string_view::npos ||
        (path.starts_with('/') &&
         (list.store().remote() || given.find("://") != std::string::npos))) {
      fail_argument(
          "{} names the image '{}'; its paths must be relative to one folder, which "
          "images= may give",
          list.path, path);
    }
  }
  for (const auto& [place, root] : candidates) {
    files.store = place.pinned_store();
    files.root = root;
    if (all_absolute || holds_a_first_file(files)) return;
  }
  fail(ErrorKind::kNotFound,
       "the images of {}, such as {}, are not in {}; give their folder as images=", list.path,
       files.path(0), candidates[0].second);
}

SourcePtr listed_images(const ValueColumn& paths, const Input& input, const OpenOptions& options) {
  const auto files = std::make_shared<FileList>();
  for (const Value& value : paths.list) {
    std::string path(trimmed(text_of(value.bytes)));
    if (path.find('/') == std::string::npos)
      std::ranges::replace(path, '\\', '/');  // From Windows.
    files->paths += path.starts_with("./") ? path.substr(2) : path;
    files->end_path();
  }
  const auto folder_of = [](const InputFile& file) {
    return file.path.substr(0, file.path.rfind('/'));
  };
  for (const InputFile& file : input.files) {
    if (options.images.empty() && folder_of(file) != folder_of(input.files[0])) {
      fail_argument(
          "{} and {} lie in two folders; give that of the images as images=, or open each "
          "and concat them",
          input.files[0].path, file.path);
    }
  }
  find_images(*files, input.files[0], options);
  return image_files(files);
}

}  // namespace headrace

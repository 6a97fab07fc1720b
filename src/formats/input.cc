// Finds the files that a path stands for, and their format.

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "base/fail.h"
#include "base/hash.h"
#include "base/tasks.h"
#include "formats/formats.h"
#include "formats/native/catalog.h"
#include "formats/patterns.h"
#include "formats/sniffing.h"

namespace headrace {
namespace {

using Claim = Format::Claim;
using FilesByFormat = std::map<std::string_view, std::vector<InputFile>>;

const Format* format_by_name(std::string_view name) {
  const auto found = std::ranges::find_if(formats(), [&](const Format& format) {
    return format.claim != Claim::kFolder && format.names(name);
  });
  return found == formats().end() ? nullptr : &*found;
}

// Spark and others keep their notes and unfinished work under names that start with "_".
bool is_aside(std::string_view name) {
  return is_hidden(name) || (name.starts_with('_') && name.find('=') == std::string_view::npos);
}

class FolderSurvey {
 public:
  FolderSurvey(const InputFile& folder, const Format* wanted)
      : folder_(folder), wanted_(wanted), top_(folder.store().list(folder.path)) {}

  Input result() {
    if (wanted_ != nullptr) return {std::string(wanted_->name), files_of(*wanted_)};
    for (const Format& format : formats()) {
      const auto marks = [&](const Store::Entry& file) { return format.names(file.name); };
      if (format.claim == Claim::kFolder && std::ranges::any_of(top_.files, marks) &&
          (format.name != "n5" || !has_images(folder_.path, top_, 0))) {
        return {std::string(format.name), {folder_}};
      }
    }
    if (is_cifar_100()) return {"cifar", files_of(format_named("cifar"))};
    const bool images = has_images(folder_.path, top_, 0);
    collect(folder_.path, top_, images ? 0 : kMaxDepth);
    const auto weak = [](const auto& entry) {
      return format_named(entry.first).claim == Claim::kWeakFiles;
    };
    if (images || !std::ranges::all_of(found_, weak)) std::erase_if(found_, weak);
    if (found_.size() > 1) found_.erase("text");  // A read-me.
    if (images || found_.empty()) found_["folder"] = {folder_};
    if (found_.size() > 1) {
      std::vector<std::string> candidates;
      for (const auto& [name, files] : found_) {
        candidates.push_back(
            fmt::format("{} ({})", name, name == "folder" ? "images" : files[0].name()));
      }
      fail_argument("{} could be {}; pass format= to say which, or name the files", folder_.path,
                    fmt::join(candidates, " or "));
    }
    return {std::string(found_.begin()->first), std::move(found_.begin()->second)};
  }

 private:
  static constexpr int kMaxDepth = 8;

  [[nodiscard]] bool is_cifar_100() const {
    const auto has = [&](std::string_view name) {
      return std::ranges::count(top_.files, name, &Store::Entry::name) > 0;
    };
    return has("fine_label_names.txt") || (has("meta") && has("train") && has("test"));
  }

  // Looks only into the first few subfolders, since there may be thousands.
  [[nodiscard]] bool has_images(const std::string& path, Store::Listing listing, int depth) const {
    if (std::ranges::any_of(listing.files, &names_image, &Store::Entry::name)) return true;
    std::erase_if(listing.folders, &is_hidden);
    std::ranges::sort(listing.folders);
    listing.folders.resize(std::min<size_t>(listing.folders.size(), depth < 3 ? 3 : 0));
    return std::ranges::any_of(listing.folders, [&](const std::string& name) {
      const std::string child = path + '/' + name;
      return has_images(child, folder_.store().list(child), depth + 1);
    });
  }

  void collect(const std::string& path, const Store::Listing& listing, int depth_left) {
    if (!collected_.insert(listing.identity).second) return;  // As where "latest" links to "v3".
    for (const auto& [name, status] : listing.files) {
      if (is_aside(name) || (wanted_ == nullptr && names_image(name))) continue;
      const Format* format =
          wanted_ != nullptr && wanted_->names(name) ? wanted_ : format_by_name(name);
      const InputFile file{folder_.location, fmt::format("{}/{}", path, name), status};
      if (format != nullptr) found_[format->name].push_back(file);
      if (wanted_ != nullptr && path == folder_.path) all_.push_back(file);
    }
    std::vector<std::string> folders = listing.folders;
    std::erase_if(folders, &is_aside);
    if (depth_left == 0) return;
    std::ranges::sort(folders);
    std::vector<Store::Listing> listings(folders.size());
    run_tasks(std::ssize(folders), folder_.store().remote() ? kWaitingThreads : 1, 0, {},
              [&](int64_t i, TaskState& /*state*/) {
                listings[i] = folder_.store().list(path + '/' + folders[i]);
              });
    for (size_t i = 0; i < folders.size(); ++i)
      collect(path + '/' + folders[i], listings[i], depth_left - 1);
  }

  // A folder in which no name shows the format is of it throughout.
  std::vector<InputFile> files_of(const Format& format) {
    wanted_ = &format;
    collect(folder_.path, top_, kMaxDepth);
    std::vector<InputFile>& named = found_[format.name];
    if (named.empty() && all_.empty()) fail(ErrorKind::kNotFound, "no files in {}", folder_.path);
    return named.empty() ? all_ : named;
  }

  const InputFile& folder_;
  const Format* wanted_;
  Store::Listing top_;
  std::set<std::string> collected_;
  FilesByFormat found_;
  std::vector<InputFile> all_;
};

Input input_at(const InputFile& place, Store::EntryKind kind, const Format* wanted) {
  if (kind == Store::EntryKind::kFile) {
    if (wanted != nullptr && wanted->claim == Claim::kFolder) {
      fail_argument("{} is a file, but the format {} is a folder", place.path, wanted->name);
    }
    return {wanted != nullptr ? std::string(wanted->name) : "", {place}};
  }
  if (wanted != nullptr && wanted->claim == Claim::kFolder)
    return {std::string(wanted->name), {place}};
  if (wanted == nullptr && native::Catalog(place.location.at(place.path)).exists()) {
    return {"headrace", {place}};
  }
  if (kind == Store::EntryKind::kNone)
    fail(ErrorKind::kNotFound, "no such file or folder: {}", place.path);
  Input input = FolderSurvey(place, wanted).result();
  std::ranges::sort(input.files, {}, &InputFile::path);
  return input;
}

std::vector<InputFile> places_of(const Location& location) {
  const Store& store = *location.store();
  const std::string& text = location.path();
  const bool pattern = is_glob(text) || text.find('{') != std::string::npos;
  // A server may refuse a pattern as a name, in any way.
  if (!pattern || (!store.remote() && store.kind_of(text) != Store::EntryKind::kNone)) {
    return {{location, text}};
  }
  std::vector<InputFile> places;
  for (const std::string& each : expand_braces(text)) {
    std::vector<std::string> paths;
    if (is_glob(each)) paths = expand_glob(store, each);
    if (paths.empty() && each.find_first_of("*?") != std::string::npos) {
      fail(ErrorKind::kNotFound, "no file matches {}", each);
    }
    if (paths.empty()) paths = {each};
    for (std::string& path : paths) places.push_back({location, std::move(path)});
  }
  return places;
}

}  // namespace

std::optional<InputFile> InputFile::sibling(std::string_view other_name) const {
  const std::string other = path.substr(0, path.rfind('/') + 1).append(other_name);
  try {
    return InputFile{location, other, store().status(other)};
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kNotFound && error.kind() != ErrorKind::kPermission) throw;
    return std::nullopt;
  }
}

uint64_t Input::fingerprint() const {
  uint64_t hash = 0;
  for (const InputFile& file : files) hash = hash64(bytes_of(file.name()), hash + file.status.size);
  return hash;
}

bool Input::remote() const {
  return std::ranges::any_of(files, [](const InputFile& file) { return file.store().remote(); });
}

Input find_input(std::span<const Location> locations, const std::string& format) {
  const Format* wanted = format.empty() ? nullptr : &format_named(format);
  if (locations.empty()) fail_argument("open needs at least one path");
  Input all;
  for (const Location& location : locations)
    std::ranges::move(places_of(location), std::back_inserter(all.files));
  const int threads = all.remote() ? kWaitingThreads : 1;
  std::vector<Input> parts(all.files.size());
  run_tasks(std::ssize(parts), threads, 0, {}, [&](int64_t i, TaskState& /*state*/) {
    const InputFile& place = all.files[i];
    // A native data set may lie on a server that shows no folders.
    const bool native = wanted != nullptr && wanted->name == "headrace";
    Store::EntryKind kind = Store::EntryKind::kFolder;
    try {
      if (!native) kind = place.store().kind_of(place.path);
    } catch (const StoreError& error) {
      if (error.kind() == ErrorKind::kIo ||
          !native::Catalog(place.location.at(place.path)).exists())
        throw;
    }
    if (kind == Store::EntryKind::kNone && wanted != nullptr) {
      fail(ErrorKind::kNotFound, "no such file or folder: {}", place.path);
    }
    parts[i] = input_at(place, kind, wanted);
  });

  all.files.clear();
  std::vector<std::string> formats_found;  // For each file.
  for (Input& part : parts) {
    formats_found.insert(formats_found.end(), part.files.size(), part.format);
    std::ranges::move(part.files, std::back_inserter(all.files));
  }
  run_tasks(std::ssize(all.files), threads, 0, {}, [&](int64_t i, TaskState& /*state*/) {
    InputFile& file = all.files[i];
    std::string& name = formats_found[i];
    if (!name.empty() && format_named(name).claim == Claim::kFolder) return;
    if (file.status.stamp == 0) file.status = file.store().status(file.path);
    const Format* named = name.empty() ? format_by_name(file.name()) : &format_named(name);
    // These names say little.
    const bool vague = named == nullptr || named->name == "coco" || named->name == "tokens";
    name = wanted == nullptr && vague ? sniff_format(file, named) : named->name;
  });
  all.format = formats_found[0];
  for (size_t i = 0; i < all.files.size(); ++i) {
    if (formats_found[i] == all.format) continue;
    fail_argument("{} is {}, but {} is {}; pass format=, or open each and concat them",
                  all.files[0].path, formats_found[0], all.files[i].path, formats_found[i]);
  }
  return all;
}

}  // namespace headrace

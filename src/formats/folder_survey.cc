#include "formats/folder_survey.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "base/fail.h"
#include "base/tasks.h"

namespace headrace {
namespace {

using FilesByFormat = std::map<std::string_view, std::vector<InputFile>>;

// Spark and others keep their notes and unfinished work under names that start with "_".
bool is_aside(std::string_view name) {
  return is_hidden(name) || (name.starts_with('_') && name.find('=') == std::string_view::npos);
}

class FolderSurvey {
 public:
  FolderSurvey(const InputFile& folder, const Format* wanted)
      : folder_(folder), wanted_(wanted), top_(list(folder.path)) {}

  Input result() {
    if (wanted_ != nullptr) return {std::string(wanted_->name), files_of(*wanted_)};
    for (const Format& format : formats()) {
      const auto marks = [&](const Store::Entry& file) { return format.names(file.name); };
      if (format.claim == Format::Claim::kFolder && std::ranges::any_of(top_.files, marks) &&
          (format.name != "n5" || !has_images(folder_.path, top_, 0))) {
        return {std::string(format.name), {folder_}};
      }
    }
    if (is_cifar_100()) return {"cifar", files_of(format_named("cifar"))};
    // Each is needed, here or by the format, so these requests may as well be made at once.
    if (folder_.store().remote()) children(folder_.path, top_, kWaitingThreads);
    const bool images = has_images(folder_.path, top_, 0);
    collect(folder_.path, top_, images ? 0 : kMaxDepth);
    const auto weak = [](const auto& entry) {
      return format_named(entry.first).claim == Format::Claim::kWeakFiles;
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

  [[nodiscard]] Store::Listing list(const std::string& path) const {
    return folder_.location.store()->list(path);
  }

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
      return has_images(child, list(child), depth + 1);
    });
  }

  void collect(const std::string& path, const Store::Listing& listing, int depth_left) {
    if (!collected_.insert(listing.identity).second) return;  // As where "latest" links to "v3".
    for (const auto& [name, status] : listing.files) {
      if (is_aside(name) || (wanted_ == nullptr && names_image(name))) continue;
      const Format* format =
          wanted_ != nullptr && wanted_->names(name) ? wanted_ : format_of_file(name);
      const InputFile file{folder_.location, fmt::format("{}/{}", path, name), status};
      if (format != nullptr) found_[format->name].push_back(file);
      if (wanted_ != nullptr && path == folder_.path) all_.push_back(file);
    }
    if (depth_left == 0) return;
    for (const auto& [child, held] : children(path, listing, SIZE_MAX))
      collect(child, held, depth_left - 1);
  }

  // The paths and listings of the first subfolders.
  std::vector<std::pair<std::string, Store::Listing>> children(const std::string& path,
                                                               const Store::Listing& listing,
                                                               size_t most) {
    std::vector<std::string> names = listing.folders;
    std::erase_if(names, &is_aside);
    std::ranges::sort(names);
    std::vector<std::pair<std::string, Store::Listing>> found(std::min(names.size(), most));
    run_tasks(std::ssize(found), folder_.store().remote() ? kWaitingThreads : 1, 0, {},
              [&](int64_t i, TaskState& /*state*/) {
                const std::string child = path + '/' + names[i];
                found[i] = {child, list(child)};
              });
    return found;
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

}  // namespace

Input survey_folder(const InputFile& folder, const Format* wanted) {
  Input input = FolderSurvey(folder, wanted).result();
  std::ranges::sort(input.files, {}, &InputFile::path);
  return input;
}

}  // namespace headrace

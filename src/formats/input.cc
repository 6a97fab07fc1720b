// Finds the files that a path stands for, and their format.

#include <algorithm>
#include <array>
#include <set>

#include "base/fail.h"
#include "base/hash.h"
#include "base/tasks.h"
#include "formats/folder_survey.h"
#include "formats/native/catalog.h"
#include "formats/patterns.h"
#include "formats/sniffing.h"
#include "store/remembering_store.h"

namespace headrace {
namespace {

using Claim = Format::Claim;

bool is_folder_format(std::string_view name) {
  return !name.empty() && format_named(name).claim == Claim::kFolder;
}

// Asks a bucket, side by side, what would else be asked in turn. A web server might answer the
// listing of a file with all of its bytes.
void ask_ahead(const native::Catalog& catalog) {
  if (!catalog.root().starts_with("s3://")) return;
  const std::array<std::string, 2> folders = {catalog.root(), catalog.version_folder()};
  const std::array<std::string, 2> files = {catalog.root(), catalog.manifest_path(1)};
  run_tasks(4, kWaitingThreads, 0, {}, [&](int64_t i, TaskState& /*state*/) {
    const bool lists = i < std::ssize(folders);
    try {
      if (lists) static_cast<void>(catalog.store().list(folders[i]));
      if (!lists) static_cast<void>(catalog.store().status(files[i - std::ssize(folders)]));
    } catch (const StoreError& error) {
      // Only a listing's reply has a body that names the cause.
      if (lists && error.kind() == ErrorKind::kIo) throw;
    }
  });
}

// For a remote place whose name suggests a folder, which is cheaper to ask for a version first.
bool has_remote_version(const InputFile& place) {
  if (!place.store().remote() ||
      (place.name().find('.') != std::string_view::npos && !place.name().ends_with(".hr"))) {
    return false;
  }
  const native::Catalog catalog(place.location.at(place.path));
  ask_ahead(catalog);
  return catalog.newest_version() > 0;
}

Store::EntryKind kind_of(const InputFile& place, const Format* wanted) {
  // A native data set may lie on a server that shows no folders.
  if (wanted != nullptr && wanted->name == "headrace") return Store::EntryKind::kFolder;
  try {
    return place.location.store()->kind_of(place.path);
  } catch (const StoreError& error) {
    if (error.kind() == ErrorKind::kIo || !native::Catalog(place.location.at(place.path)).exists())
      throw;
    return Store::EntryKind::kFolder;
  }
}

Input input_at(const InputFile& place, const Format* wanted) {
  const Store::EntryKind kind = kind_of(place, wanted);
  if (kind == Store::EntryKind::kFile) {
    if (wanted != nullptr && wanted->claim == Claim::kFolder) {
      fail_argument("{} is a file, but the format {} is a folder", place.path, wanted->name);
    }
    return {wanted != nullptr ? std::string(wanted->name) : "", {place}};
  }
  if (wanted == nullptr && native::Catalog(place.location.at(place.path)).exists()) {
    return {"headrace", {place}};
  }
  if (kind == Store::EntryKind::kNone)
    fail(ErrorKind::kNotFound, "no such file or folder: {}", place.path);
  if (wanted != nullptr && wanted->claim == Claim::kFolder)
    return {std::string(wanted->name), {place}};
  return survey_folder(place, wanted);
}

// What one path, or one choice of its braces, stands for.
using Places = std::vector<InputFile>;

std::vector<Places> places_of(const Location& location) {
  const Store& store = *location.store();
  const std::string& text = location.path();
  const bool pattern = is_glob(text) || text.find('{') != std::string::npos;
  // A server may refuse a pattern as a name, in any way.
  if (!pattern || (!store.remote() && store.kind_of(text) != Store::EntryKind::kNone)) {
    return {Places{{location, text}}};
  }
  std::vector<Places> choices;
  for (const std::string& each : expand_braces(text)) {
    std::vector<std::string> paths;
    if (is_glob(each)) paths = expand_glob(store, each);
    if (paths.empty() && each.find_first_of("*?") != std::string::npos) {
      fail(ErrorKind::kNotFound, "no file matches {}", each);
    }
    if (paths.empty()) paths = {each};
    Places& places = choices.emplace_back();
    for (std::string& path : paths) places.push_back({location, std::move(path)});
  }
  return choices;
}

// Links can lead several matches of a glob to one file or folder.
void drop_repeats(std::span<Input> matches) {
  std::map<std::string, std::string> identities;
  std::set<std::pair<std::string_view, std::string>> seen;
  for (Input& match : matches) {
    const bool folders = is_folder_format(match.format);
    std::erase_if(match.files, [&](const InputFile& file) {
      if (file.store().remote()) return false;
      const std::string name(folders ? "" : file.name());
      const auto [folder, fresh] =
          identities.try_emplace(file.path.substr(0, file.path.size() - name.size()));
      if (fresh) folder->second = file.location.store()->list(folder->first).identity;
      return !seen.emplace(folder->second, name).second;
    });
  }
}

// One for each match of the locations, in order. Its format is empty if it is a file of none yet.
std::vector<Input> find_parts(std::span<const Location> locations, const Format* wanted) {
  Input places;
  std::vector<std::pair<size_t, size_t>> globs;  // The first of their places, and how many.
  for (const Location& location : locations) {
    for (Places& matches : places_of(location)) {
      if (matches.size() > 1) globs.emplace_back(places.files.size(), matches.size());
      std::ranges::move(matches, std::back_inserter(places.files));
    }
  }
  if (wanted == nullptr && places.files.size() == 1 && has_remote_version(places.files[0]))
    return {{"headrace", places.files}};
  std::vector<Input> parts(places.files.size());
  run_tasks(std::ssize(parts), places.remote() ? kWaitingThreads : 1, 0, {},
            [&](int64_t i, TaskState& /*state*/) { parts[i] = input_at(places.files[i], wanted); });
  for (const auto& [first, count] : globs) drop_repeats(std::span(parts).subspan(first, count));
  return parts;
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
  std::vector<Location> asked;
  std::map<const Store*, std::pair<std::shared_ptr<RememberingStore>, const Location*>> memories;
  for (const Location& location : locations) {
    const auto memory = std::make_shared<RememberingStore>(location.store());
    asked.push_back(location.through(memory));
    memories[memory.get()] = {memory, &location};
  }
  Input all;
  std::vector<std::string> formats_found;  // For each file.
  for (Input& part : find_parts(asked, wanted)) {
    for (InputFile& file : part.files) {
      // Only a folder is listed again when it is opened.
      const auto& [memory, given] = memories.at(file.location.store().get());
      memory->wind_down();
      if (!is_folder_format(part.format)) file.location = *given;
      all.files.push_back(std::move(file));
      formats_found.push_back(part.format);
    }
  }
  const int threads = all.remote() ? kWaitingThreads : 1;
  run_tasks(std::ssize(all.files), threads, 0, {}, [&](int64_t i, TaskState& /*state*/) {
    InputFile& file = all.files[i];
    std::string& name = formats_found[i];
    if (is_folder_format(name)) return;
    if (file.status.stamp == 0) file.status = file.store().status(file.path);
    const Format* named = name.empty() ? format_of_file(file.name()) : &format_named(name);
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

#include "formats/patterns.h"

#include <fnmatch.h>

#include <algorithm>
#include <set>

#include "base/fail.h"
#include "base/text.h"

namespace headrace {
namespace {

constexpr size_t kMaxExpanded = 1'000'000;
constexpr int kMaxGlobDepth = 32;

// Empty if the text between the braces is neither a range nor a list.
std::vector<std::string> choices_in(std::string_view text) {
  std::vector<std::string> choices;
  const size_t dots = text.find("..");
  const std::string_view from = text.substr(0, dots);
  const auto first = integer_in<uint32_t>(from);
  const auto last =
      dots == std::string_view::npos ? std::nullopt : integer_in<uint32_t>(text.substr(dots + 2));
  if (first && last) {
    for (uint64_t i = *first; i <= *last && choices.size() <= kMaxExpanded; ++i) {
      choices.push_back(fmt::format("{:0{}}", i, from.starts_with('0') ? from.size() : 1));
    }
  } else if (text.find(',') != std::string_view::npos) {
    for (size_t start = 0; start <= text.size(); start += choices.back().size() + 1) {
      choices.emplace_back(text.substr(start, text.find(',', start) - start));
    }
  }
  return choices;
}

struct Matches {
  std::set<std::string> paths;
  // Each folder with what was sought in it, since links can lead to it in several ways.
  std::set<std::pair<std::string, std::string_view>> searched;
};

void match_below(const Store& store, const std::string& folder, std::string_view pattern, int depth,
                 Matches& found) {
  if (depth > kMaxGlobDepth) fail_data("the folders under {} nest without end", folder);
  const size_t slash = pattern.find('/');
  const std::string part(pattern.substr(0, slash));
  const bool last = slash == std::string_view::npos;
  const std::string_view rest = last ? "*" : pattern.substr(slash + 1);
  if (part == "**") match_below(store, folder, rest, depth + 1, found);
  const auto matches = [&](const std::string& name) {
    return name != "__MACOSX" && fnmatch(part.c_str(), name.c_str(), FNM_PERIOD) == 0;
  };
  Store::Listing listing = store.list(folder);
  if (!found.searched.emplace(listing.identity, pattern).second) return;
  std::ranges::sort(listing.folders);
  for (const std::string& name : listing.folders) {
    if (!matches(name)) continue;
    if (last && part != "**") {
      found.paths.insert(folder + name);
    } else {
      match_below(store, folder + name + '/', part == "**" ? pattern : rest, depth + 1, found);
    }
  }
  for (const Store::Entry& file : listing.files) {
    if (last && part != "**" && matches(file.name)) found.paths.insert(folder + file.name);
  }
}

}  // namespace

std::vector<std::string> expand_braces(const std::string& text) {
  std::vector<std::string> all = {""};
  for (size_t at = 0; at < text.size();) {
    const size_t end = text.find('}', at);
    std::vector<std::string> choices;
    if (text[at] == '{' && end != std::string::npos) {
      choices = choices_in(std::string_view(text).substr(at + 1, end - at - 1));
    }
    if (choices.empty()) {
      for (std::string& each : all) each += text[at];
      ++at;
      continue;
    }
    if (all.size() * choices.size() > kMaxExpanded) {
      fail_argument("{} names more than {} files", text, kMaxExpanded);
    }
    for (const std::string& start : std::exchange(all, {})) {
      for (const std::string& choice : choices) all.push_back(start + choice);
    }
    at = end + 1;
  }
  return all;
}

std::vector<std::string> expand_glob(const Store& store, const std::string& pattern) {
  // A folder whose own name has brackets is no pattern.
  size_t fixed = pattern.rfind('/', pattern.find_first_of("*?")) + 1;
  if (store.kind_of(pattern.substr(0, fixed)) != Store::EntryKind::kFolder) {
    fixed = pattern.rfind('/', pattern.find_first_of("*?[")) + 1;
  }
  if (store.kind_of(pattern.substr(0, fixed)) != Store::EntryKind::kFolder) return {};
  Matches found;
  match_below(store, pattern.substr(0, fixed), std::string_view(pattern).substr(fixed), 0, found);
  // A folder that matches stands for all that it holds.
  std::vector<std::string> outermost;
  std::ranges::copy_if(found.paths, std::back_inserter(outermost), [&](const std::string& path) {
    for (size_t at = fixed; (at = path.find('/', at)) != std::string::npos; ++at) {
      if (found.paths.contains(path.substr(0, at))) return false;
    }
    return true;
  });
  return outermost;
}

}  // namespace headrace

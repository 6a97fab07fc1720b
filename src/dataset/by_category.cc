// Views that follow from the values of a column: filter, split and encode_labels.

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_map>

#include "base/fail.h"
#include "dataset/categories.h"
#include "headrace/dataset.h"
#include "headrace/random.h"

namespace headrace {
namespace {

std::vector<int64_t> rows_among(std::span<const int64_t> codes, std::vector<int64_t> wanted) {
  std::erase(wanted, Categories::kMissing);
  if (wanted.empty()) return {};
  std::ranges::sort(wanted);
  const auto collect = [&](const auto& matches) {
    // Counting first, and then writing without a branch, beats growing the vector.
    std::vector<int64_t> rows(std::ranges::count_if(codes, matches) + 1);
    size_t count = 0;
    for (size_t row = 0; row < codes.size(); ++row) {
      rows[count] = static_cast<int64_t>(row);
      count += matches(codes[row]) ? 1 : 0;
    }
    rows.pop_back();
    return rows;
  };
  const auto distance = [lowest = static_cast<uint64_t>(wanted.front())](int64_t code) {
    return static_cast<uint64_t>(code) - lowest;
  };
  const uint64_t span = distance(wanted.back());
  if (span > uint64_t{1} << 26) {
    return collect([&](int64_t code) { return std::ranges::binary_search(wanted, code); });
  }
  std::vector<uint8_t> table(span + 2);
  for (const int64_t code : wanted) table[distance(code)] = 1;
  return collect([&](int64_t code) { return table[std::min(distance(code), span + 1)] != 0; });
}

std::unordered_map<std::string_view, int64_t> numbering(std::span<const std::string> names) {
  std::unordered_map<std::string_view, int64_t> numbers;
  for (const std::string& name : names) {
    if (!numbers.emplace(name, numbers.size()).second) {
      fail_argument("the class '{}' is listed twice", name);
    }
  }
  return numbers;
}

SourcePtr source_of(const Value& codes) {
  const auto all = codes.as<int64_t>();
  if (std::ranges::find(all, Categories::kMissing) == all.end()) {
    return array_source({all.data(), DType::kInt64, codes.shape, {}, codes.owner});
  }
  std::vector<Value> values(all.size());
  for (int64_t row = 0; row < std::ssize(all); ++row) {
    if (all[row] != Categories::kMissing) values[row] = codes.row(row);
  }
  return list_source(values);
}

std::string some_of(std::span<const std::string> names) {
  constexpr size_t kShown = 10;
  return fmt::format("{}{}", fmt::join(names.first(std::min(names.size(), kShown)), ", "),
                     names.size() > kShown ? ", ..." : "");
}

}  // namespace

Dataset Dataset::filter(std::string_view name, std::span<const int64_t> numbers) const {
  if (column(name).field.kind == Field::Kind::kText && !numbers.empty()) {
    fail_argument("cannot filter '{}' by numbers: it holds text", name);
  }
  const Categories categories = categories_of(*this, name, "filter by");
  return take(rows_among(categories.codes.as<int64_t>(), {numbers.begin(), numbers.end()}));
}

Dataset Dataset::filter(std::string_view name, std::span<const std::string> texts) const {
  const Categories categories = categories_of(*this, name, "filter by");
  if (!categories.named) fail_argument("cannot filter '{}' by text: it holds numbers", name);
  const auto numbers = numbering(categories.names);
  std::vector<int64_t> wanted;
  for (const std::string& text : texts) {
    if (const auto found = numbers.find(text); found != numbers.end()) {
      wanted.push_back(found->second);
    } else if (column(name).field.kind == Field::Kind::kClassLabel) {
      fail_argument("'{}' has no class '{}'; it has {}", name, text, some_of(categories.names));
    }
  }
  return take(rows_among(categories.codes.as<int64_t>(), std::move(wanted)));
}

std::vector<Dataset> Dataset::split(std::span<const double> fractions, uint64_t seed,
                                    const std::optional<std::string>& stratify) const {
  const double sum = std::accumulate(fractions.begin(), fractions.end(), 0.0);
  if (!(std::abs(sum - 1) < 1e-6) || std::ranges::min(fractions) < 0) {
    fail_argument("the fractions of a split must not be negative and must sum to 1, not {}", sum);
  }
  std::vector<int64_t> order(size_);
  std::iota(order.begin(), order.end(), 0);
  Random random(make_key({seed}));
  for (int64_t i = size_ - 1; i > 0; --i) std::swap(order[i], order[random.below(i + 1)]);
  if (stratify) {
    const Value codes = categories_of(*this, *stratify, "stratify by").codes;
    std::vector<std::pair<int64_t, int64_t>> keyed;  // Each row's code, and its place in `order`.
    keyed.reserve(size_);
    for (const int64_t row : order) keyed.emplace_back(codes.as<int64_t>()[row], std::ssize(keyed));
    std::ranges::sort(keyed);
    for (auto& [code, place] : keyed) place = order[place];
    std::ranges::transform(keyed, order.begin(), [](const auto& each) { return each.second; });
  }

  // Each row goes to the part that is furthest behind its share. So the shares hold, to a row or
  // two, for the whole and for every run of one class. Integers keep decimal fractions exact.
  std::vector<int64_t> shares;
  for (const double fraction : fractions) shares.push_back(std::llround(fraction * 1e9));
  const int64_t whole = std::accumulate(shares.begin(), shares.end(), int64_t{0});
  std::vector<int64_t> owed(shares.size());
  std::vector<uint32_t> part_of(size_);
  for (const int64_t row : order) {
    std::ranges::transform(owed, shares, owed.begin(), std::plus<>());
    const auto part = std::ranges::max_element(owed);
    *part -= whole;
    part_of[row] = static_cast<uint32_t>(part - owed.begin());
  }
  std::vector<std::vector<int64_t>> rows(shares.size());
  for (int64_t row = 0; row < size_; ++row) rows[part_of[row]].push_back(row);
  std::vector<Dataset> parts;
  parts.reserve(rows.size());
  for (auto& part : rows) parts.push_back(take(std::move(part)));
  return parts;
}

Dataset Dataset::encode_labels(std::string_view name,
                               std::optional<std::vector<std::string>> classes) const {
  const Categories old = categories_of(*this, name, "encode");
  if (!classes) {
    if (!old.named) fail_argument("'{}' holds numbers; give the classes that they stand for", name);
    classes = old.names;
    std::ranges::sort(*classes);
  }
  const auto numbers = numbering(*classes);
  std::vector<int64_t> renumbered;  // -1 for a class that is not wanted, which no row may have.
  for (const std::string& old_name : old.named ? old.names : *classes) {
    const auto found = numbers.find(old_name);
    renumbered.push_back(found == numbers.end() ? -1 : found->second);
  }
  const Value labels = Value::allocate(Value::Kind::kArray, DType::kInt64, {size_});
  for (int64_t row = 0; row < size_; ++row) {
    const int64_t code = old.codes.as<int64_t>()[row];
    labels.writable<int64_t>()[row] = code;
    if (code == Categories::kMissing) continue;
    if (code < 0 || code >= std::ssize(renumbered)) {
      fail_argument("row {} of '{}' is {}, but there are {} classes", row, name, code,
                    renumbered.size());
    }
    if (renumbered[code] < 0) {
      fail_argument("row {} of '{}' is '{}', which is not among the classes {}", row, name,
                    old.names[code], some_of(*classes));
    }
    labels.writable<int64_t>()[row] = renumbered[code];
  }
  return with_column(
      {std::string(name), Field::class_label(std::move(*classes)), source_of(labels)});
}

}  // namespace headrace

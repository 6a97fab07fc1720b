#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "headrace/dataset.h"

namespace headrace {

// A column of integers, classes or text, as one number for each row.
struct Categories {
  static constexpr int64_t kMissing = INT64_MIN;

  Value codes;  // int64.
  // What the codes stand for; empty for plain integers. Text is numbered in sorted order.
  std::vector<std::string> names;
  bool named = false;
};

// `purpose` is for the message if the column holds anything else.
Categories categories_of(const Dataset& dataset, std::string_view column, std::string_view purpose);

}  // namespace headrace

#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

namespace headrace {

// One value of a text table.
struct TextCell {
  // Bits, so that a column can gather those of its cells.
  enum Type : uint16_t {
    kAbsent = 0,
    kBlank =
        1 << 0,  // Empty, or a word such as "NA". It is missing among numbers, and text among text.
    kBool = 1 << 1,
    kInteger = 1 << 2,
    kFloat = 1 << 3,
    kCommaFloat = 1 << 4,  // Such as "1,5".
    kGrouped = 1 << 5,     // Such as "1,234" or "1 234,5", which depend on the decimal sign.
    kText = 1 << 6,
    kIntegers = 1 << 7,  // The last three are JSON's. An empty list counts as one of integers.
    kFloats = 1 << 8,
    kNested = 1 << 9,
  };

  std::string_view name;
  Type type = kAbsent;
  std::string_view text = {};
  std::string_view json = {};  // Empty unless the table is JSON.
  int64_t length = 0;          // Of a list of numbers.
};

// As a spreadsheet writes it. `decimal` is '.', ',' or 0 if it is not known.
TextCell::Type type_of_text(std::string_view text, char decimal);
// Whether that would be kBlank, which is quicker to tell.
bool is_blank(std::string_view text);
// Such as "(3.5)" or "3.5-", which are kText, since they may also mean something else.
bool is_accountants_negative(std::string_view text);
// kInteger, kFloat, or kText for what is neither in plain form.
TextCell::Type type_of_number(std::string_view text);

// For text of a numeric type. Without `decimal`, a comma stands for the point.
double float_in(std::string_view text, char decimal);
int64_t whole_in(std::string_view text);

// Calls `visit` with each item of a JSON list that holds no string, list or object.
template <class Visit>
void visit_items(std::string_view list, const Visit& visit) {
  for (size_t start = 1; start < list.size();) {
    const size_t end = std::min(list.find(',', start), list.size() - 1);
    if (start > 1 || list.find_first_not_of(" \t", start) < list.size() - 1)
      visit(list.substr(start, end - start));
    start = end + 1;
  }
}

}  // namespace headrace

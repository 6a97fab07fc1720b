#include "formats/text/cells.h"

#include <array>
#include <charconv>
#include <optional>
#include <string>

#include "base/text.h"

namespace headrace {
namespace {

constexpr std::string_view kDigits = "0123456789";
constexpr size_t kLongestNumber = 64;
constexpr std::string_view kMinusSign = "\xE2\x88\x92";  // U+2212

// The text with a hyphen for its minus sign, if it starts with one.
std::optional<std::string> with_hyphen(std::string_view text) {
  if (!text.starts_with(kMinusSign) || text == kMinusSign) return std::nullopt;
  return std::string("-").append(text.substr(kMinusSign.size()));
}

std::string_view without_plus(std::string_view text) {
  text = trimmed(text);
  return text.substr(text.size() > 1 && text[0] == '+' && text[1] != '-' ? 1 : 0);
}

std::optional<double> plain_float(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number)
                                                                  : std::nullopt;
}

// The number with a point and without the signs between its thousands, if they are in their places.
std::optional<std::string> plain_form(std::string_view text, char decimal) {
  const size_t point = std::min(text.find(decimal), text.size());
  std::string whole(text.substr(0, point));
  for (const std::string_view sign : {",", ".", " ", "'", "\xC2\xA0", "\xE2\x80\xAF"}) {
    if (whole.starts_with('0')) break;
    for (size_t digits = 3; whole.size() > digits + sign.size(); digits += 3) {
      const size_t at = whole.size() - digits - sign.size();
      if (whole.compare(at, sign.size(), sign) != 0 || (digits == 3 && whole.find(sign) > 4)) break;
      whole.erase(at, sign.size());
    }
  }
  if (whole.find_first_not_of(kDigits, whole.starts_with('-') ? 1 : 0) != std::string::npos)
    return std::nullopt;
  if (point < text.size()) whole.append(".").append(text.substr(point + 1));
  return plain_float(whole) ? std::optional(whole) : std::nullopt;
}

}  // namespace

TextCell::Type type_of_number(std::string_view text) {
  text = without_plus(text);
  const std::string_view digits = text.substr(text.starts_with('-') ? 1 : 0);
  // Codes such as "007", and ids too long for an integer, would lose by being numbers.
  if (digits.size() > 1 && digits[0] == '0' && kDigits.find(digits[1]) != std::string_view::npos)
    return TextCell::kText;
  if (integer_in<int64_t>(text)) return TextCell::kInteger;
  if (digits.find_first_not_of(kDigits) == std::string_view::npos) return TextCell::kText;
  return plain_float(text) ? TextCell::kFloat : TextCell::kText;
}

bool is_blank(std::string_view text) {
  constexpr std::array<std::string_view, 12> kWords = {"",        "na",      "n/a",   "#n/a",
                                                       "#div/0!", "#value!", "#ref!", "#num!",
                                                       "#name?",  "null",    "none",  "-"};
  constexpr size_t kLongest = 7;
  text = without_plus(text);
  if (text.size() > kLongest || (!text.empty() && text.back() >= '1' && text.back() <= '9'))
    return false;
  return std::ranges::count(kWords, lower_case(text)) > 0;
}

TextCell::Type type_of_text(std::string_view text, char decimal) {
  text = without_plus(text);
  if (const auto usual = with_hyphen(text)) return type_of_text(*usual, decimal);
  constexpr size_t kLongestWord = 8;  // "infinity"
  if (text.size() > kLongestNumber || (text.size() > kLongestWord && text[0] > '9'))
    return TextCell::kText;
  const TextCell::Type plain = type_of_number(text);
  if (plain == TextCell::kInteger || (plain == TextCell::kFloat && decimal != ',')) return plain;
  if (plain == TextCell::kFloat && text.find('.') == std::string_view::npos) return plain;
  if (is_blank(text)) return TextCell::kBlank;
  const std::string lower = lower_case(text);
  if (lower == "true" || lower == "false") return TextCell::kBool;
  if (text.find_first_not_of("-0123456789") == std::string_view::npos) return TextCell::kText;
  if (decimal != 0) {
    const std::optional<std::string> number = plain_form(text, decimal);
    return number ? type_of_number(*number) : TextCell::kText;
  }
  const bool grouped = plain_form(text, '.').has_value();
  if (!grouped && !plain_form(text, ',')) return TextCell::kText;
  const bool simple = text.find_first_of(". '\xC2\xE2") == std::string_view::npos;
  return !grouped && simple ? TextCell::kCommaFloat : TextCell::kGrouped;
}

bool is_accountants_negative(std::string_view text) {
  text = trimmed(text);
  const bool bracketed = text.starts_with('(') && text.ends_with(')');
  if (text.size() > kLongestNumber || (!bracketed && !text.ends_with('-'))) return false;
  text.remove_suffix(1);
  text.remove_prefix(bracketed ? 1 : 0);
  return plain_form(text, '.') || plain_form(text, ',');
}

double float_in(std::string_view text, char decimal) {
  text = without_plus(text);
  if (const auto usual = with_hyphen(text)) return float_in(*usual, decimal);
  if (const std::optional<double> plain = plain_float(text);
      plain && (decimal != ',' || text.find('.') == std::string_view::npos)) {
    return *plain;
  }
  return plain_float(plain_form(text, decimal == 0 ? ',' : decimal).value_or("")).value_or(0);
}

int64_t whole_in(std::string_view text) {
  text = without_plus(text);
  if (const auto usual = with_hyphen(text)) return whole_in(*usual);
  if (const std::optional<int64_t> plain = integer_in<int64_t>(text)) return *plain;
  return integer_in<int64_t>(plain_form(text, '\n').value_or("")).value_or(0);
}

}  // namespace headrace

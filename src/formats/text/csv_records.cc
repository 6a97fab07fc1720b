#include "formats/text/csv_records.h"

#include <algorithm>

#include "base/fail.h"
#include "base/text.h"
#include "formats/text/table.h"

namespace headrace {

// A field that only starts with a quotation, as in a plain TSV file, is not a quoted one.
CsvSplitter::Quoted CsvSplitter::take_quoted(std::string_view text, bool at_end, size_t& at) {
  const size_t open = padded_ ? std::min(text.find_first_not_of(' ', at), text.size()) : at;
  if (!text.substr(open).starts_with('"')) return Quoted::kNo;
  size_t close = text.find('"', open + 1);
  const size_t first_quote = close;
  while (close != std::string_view::npos && text.substr(close).starts_with("\"\"")) {
    close = text.find('"', close + 2);
  }
  const size_t after =
      std::min(text.find_first_not_of(delimiter_ == ' ' ? "" : " ", close + 1), text.size());
  if (!at_end && (close == std::string_view::npos || after == text.size())) return Quoted::kUnknown;
  if (close == std::string_view::npos) {
    if (delimiter_ == '\t') return Quoted::kNo;
    fail_data("a quote never ends, so the file may be cut off");
  }
  if (after < text.size() && !ends_field(text[after])) return Quoted::kNo;
  std::string_view field = text.substr(open + 1, close - open - 1);
  if (first_quote != close) {
    std::string& plain = unescaped_.emplace_back();
    for (size_t i = 0; i < field.size(); i += field[i] == '"' ? 2 : 1) plain += field[i];
    field = plain;
  }
  fields_.push_back(field);
  at = after;
  return Quoted::kYes;
}

size_t CsvSplitter::split(std::string_view text, bool at_end) {
  fields_.clear();
  unescaped_.clear();
  for (size_t at = 0;; ++at) {
    const Quoted quoted = take_quoted(text, at_end, at);
    if (quoted == Quoted::kUnknown) return 0;
    if (quoted == Quoted::kNo) {
      const size_t start = at;
      while (at < text.size() && !ends_field(text[at])) ++at;
      const std::string_view field = text.substr(start, at - start);
      fields_.push_back(padded_ ? trimmed(field) : field);
    }
    if (at == text.size()) return at_end ? at : 0;
    if (text[at] == delimiter_) continue;
    const size_t ending = line_length(text.substr(at), at_end);
    return ending == 0 ? 0 : at + ending;
  }
}

size_t CsvSplitter::width() const {
  size_t width = fields_.size();
  while (width > 0 && trimmed(fields_[width - 1]).empty()) --width;
  return width;
}

}  // namespace headrace

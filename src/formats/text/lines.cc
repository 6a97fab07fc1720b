// JSON Lines, and lines of text. Blank lines are no rows.

#include <simdjson.h>

#include <algorithm>

#include "base/text.h"
#include "formats/formats.h"
#include "formats/json.h"
#include "formats/text/table.h"

namespace headrace {
namespace {

class JsonLineParser final : public RowParser {
 public:
  size_t parse(std::string_view text, bool at_end, std::vector<TextCell>& cells) override {
    const size_t length = line_length(text, at_end);
    std::string_view line = trimmed(text.substr(0, length));
    line = without_byte_order_mark(line);  // Of a file that was appended.
    if (line.empty()) return length;
    if (!line.starts_with('{') || !line.ends_with('}'))
      fail_data("it is not one whole JSON object");
    static_assert(Scratch<char>::kSlack >= simdjson::SIMDJSON_PADDING);
    std::ranges::copy(line, padded_.reset(line.size()));
    try {
      simdjson::ondemand::document document =
          parser_.iterate(padded_.data(), line.size(), line.size() + simdjson::SIMDJSON_PADDING);
      for (simdjson::ondemand::field field : document.get_object()) {
        TextCell& cell = cells.emplace_back(TextCell{field.unescaped_key()});
        take_value(field.value(), cell);
      }
      if (document.current_location().error() == simdjson::SUCCESS)
        fail_data("more follows its object");
    } catch (const simdjson::simdjson_error& error) {
      fail_data("its JSON is malformed: {}", error.what());
    }
    if (cells.empty()) cells.push_back({kEmptyRow});
    return length;
  }

 private:
  // A row needs a cell. A column of this name without values is left out.
  static constexpr std::string_view kEmptyRow = "column_0";

  // Numbers are parsed here, since Python writes NaN, Infinity and integers of any size.
  static void take_value(simdjson::ondemand::value value, TextCell& cell) {
    cell.text = cell.json = trimmed(value.raw_json_token());
    if (cell.json.starts_with('"')) {
      cell.type = TextCell::kText;
      cell.text = value;
    } else if (cell.json.starts_with('[') || cell.json.starts_with('{')) {
      cell.text = cell.json = trimmed(simdjson::to_json_string(value));
      take_nested(cell);
    } else if (cell.json == "true" || cell.json == "false") {
      cell.type = TextCell::kBool;
    } else if (cell.json != "null") {
      cell.type = type_of_number(cell.json);
      if (cell.type == TextCell::kText) take_nested(cell);
    }
  }

  static void take_nested(TextCell& cell) {
    int types = cell.json.starts_with('[') ? 0 : TextCell::kText;
    if (types == 0) {
      visit_items(cell.json, [&](std::string_view item) {
        ++cell.length;
        if ((types & TextCell::kText) == 0) types |= type_of_number(item);
      });
    }
    cell.type = (types & TextCell::kFloat) != 0 ? TextCell::kFloats : TextCell::kIntegers;
    if ((types & TextCell::kText) == 0) return;
    cell.type = TextCell::kNested;
    static_cast<void>(as_json({.kind = Value::Kind::kText, .bytes = bytes_of(cell.json)}));
  }

  simdjson::ondemand::parser parser_;
  Scratch<char> padded_;
};

// A list of images may have a class number after each path.
class TextLineParser final : public RowParser {
 public:
  TextLineParser(std::string name, bool paths) : name_(std::move(name)), paths_(paths) {}

  size_t parse(std::string_view text, bool at_end, std::vector<TextCell>& cells) override {
    const size_t length = line_length(text, at_end);
    std::string_view line = text.substr(0, length);
    if (trimmed(line).empty()) return length;
    line = paths_ ? trimmed(line) : line.substr(0, line.find_last_not_of("\r\n") + 1);
    const size_t gap = line.find_last_of(" \t,;");
    const bool labelled =
        paths_ && gap != std::string_view::npos && integer_in<int64_t>(line.substr(gap + 1));
    cells.push_back({name_, TextCell::kText,
                     labelled ? line.substr(0, line.find_last_not_of(" \t,;", gap) + 1) : line});
    if (labelled) cells.push_back({"label", TextCell::kInteger, line.substr(gap + 1)});
    return length;
  }

 private:
  std::string name_;
  bool paths_;
};

}  // namespace

Dataset open_json_lines(const Input& input, const OpenOptions& options) {
  return open_text_table(
      input, options,
      {"jsonl", [](auto&&...) { return size_t{0}; },
       [](WireReader& /*dialect*/) { return std::make_unique<JsonLineParser>(); }});
}

Dataset open_text_lines(const Input& input, const OpenOptions& options) {
  const auto image = std::ranges::find_if(
      options.schema, [](const auto& entry) { return entry.second.kind == Field::Kind::kImage; });
  const bool paths = image != options.schema.end();
  const std::string name = paths ? image->first : "text";
  const int64_t skipped = options.skip_rows.value_or(0);
  return open_text_table(input, options,
                         {fmt::format("text {} {} {}", skipped, paths, name),
                          [skipped](const InputFile& /*file*/, std::string_view start, auto&&...) {
                            return length_of_lines(start, skipped);
                          },
                          [name, paths](WireReader& /*dialect*/) {
                            return std::make_unique<TextLineParser>(name, paths);
                          }});
}

}  // namespace headrace

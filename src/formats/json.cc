#include "formats/json.h"

#include <simdjson.h>

#include "base/fail.h"
#include "base/text.h"

namespace headrace {

Value as_json(const Value& text) {
  thread_local simdjson::dom::parser parser;
  const std::string_view json = without_byte_order_mark(text_of(text.bytes));
  // Python writes and reads these two, and integers of any size, though JSON lacks them.
  const simdjson::error_code error = parser.parse(json.data(), json.size()).error();
  if (error != simdjson::SUCCESS && error != simdjson::NUMBER_ERROR &&
      json.find("NaN") == std::string_view::npos &&
      json.find("Infinity") == std::string_view::npos) {
    fail_data("its JSON is malformed: {}", simdjson::error_message(error));
  }
  return {.kind = Value::Kind::kJson, .bytes = bytes_of(json)};
}

}  // namespace headrace

#include "dataset/converted.h"

#include <simdjson.h>

#include "base/fail.h"

namespace headrace {
namespace {

class ConvertedSource final : public Source {
 public:
  ConvertedSource(SourcePtr base, Conversion conversion)
      : base_(std::move(base)), conversion_(std::move(conversion)) {}

  [[nodiscard]] int64_t size() const override { return base_->size(); }
  [[nodiscard]] uint64_t fingerprint() const override { return base_->fingerprint(); }
  [[nodiscard]] Traits traits() const override { return base_->traits(); }
  [[nodiscard]] std::vector<int64_t> group_starts() const override { return base_->group_starts(); }
  [[nodiscard]] Grouped grouped() const override {
    Grouped grouped = base_->grouped();
    grouped.converted = true;
    return grouped;
  }
  [[nodiscard]] Prepared prepare(int64_t row) const override { return base_->prepare(row); }
  [[nodiscard]] const Store* describe(int64_t row, Extent& extent) const override {
    return base_->describe(row, extent);
  }
  void check(int64_t row, ByteView fetched) const override { base_->check(row, fetched); }
  [[nodiscard]] std::string location(int64_t row) const override { return base_->location(row); }

  [[nodiscard]] Value value(int64_t row, ByteView fetched) const override {
    return apply(base_->value(row, fetched), row);
  }
  [[nodiscard]] Value from_group(int64_t row, Value value) const override {
    return apply(base_->from_group(row, std::move(value)), row);
  }

 private:
  [[nodiscard]] Value apply(Value value, int64_t row) const {
    if (value.kind == Value::Kind::kMissing) return value;
    Value result = conversion_(value, row);
    if (!result.owner) result.owner = std::move(value.owner);
    return result;
  }

  SourcePtr base_;
  Conversion conversion_;
};

}  // namespace

SourcePtr converted(SourcePtr base, Conversion conversion) {
  return std::make_shared<ConvertedSource>(std::move(base), std::move(conversion));
}

Value as_json(const Value& text) {
  thread_local simdjson::dom::parser parser;
  std::string_view json = text_of(text.bytes);
  if (json.starts_with("\xEF\xBB\xBF")) json.remove_prefix(3);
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

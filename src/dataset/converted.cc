#include "dataset/converted.h"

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

}  // namespace headrace

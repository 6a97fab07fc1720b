#include <algorithm>

#include "base/fail.h"
#include "base/numbers.h"
#include "dataset/row_scanner.h"
#include "headrace/groups.h"
#include "headrace/random.h"

namespace headrace {
namespace {

// Where the tokens of each row start if all lie end to end, and then their end.
using TokenStarts = std::vector<int64_t>;

// A group of packed rows is made from the stored rows under it. Those of a source that has groups
// of its own follow them, so that none is decoded more than twice.
GroupTable::Layout packed_layout(const Column& column, const TokenStarts& starts,
                                 const PackOptions& options) {
  const Source::Traits traits = column.source->traits();
  const int64_t length = options.length;
  const int64_t rows = (starts.back() + (options.pad ? length - 1 : 0)) / length;
  const auto row_bytes = static_cast<int64_t>(length * size_of(column.field.dtype));
  std::vector<int64_t> groups = column.source->group_starts();
  for (int64_t& first : groups) first = std::min((starts[first] + length - 1) / length, rows);
  if (groups.empty()) {
    const int64_t step = std::max<int64_t>((traits.remote ? 2 << 20 : 128 << 10) / row_bytes, 1);
    for (int64_t first = 0; first < rows; first += step) groups.push_back(first);
  }
  groups.push_back(rows);
  groups.erase(std::unique(groups.begin(), groups.end()), groups.end());
  const auto code = [](std::optional<int64_t> id) {
    return static_cast<uint64_t>(id.value_or(-1));
  };
  return {std::move(groups),
          {static_cast<uint64_t>(row_bytes)},
          make_key({column.source->fingerprint(), code(length), code(starts.back()),
                    code(options.separator), code(options.pad)}),
          traits.remote};
}

Value token_of(std::optional<int64_t> id, DType dtype) {
  return id ? cast_numbers(array_of<int64_t>({&*id, 1}, DType::kInt64, {}), dtype) : Value{};
}

class PackedRows final : public GroupTable {
 public:
  PackedRows(const Column& column, TokenStarts starts, const PackOptions& options)
      : GroupTable(packed_layout(column, starts, options)),
        stored_({column}),
        starts_(std::move(starts)),
        length_(options.length),
        dtype_(column.field.dtype),
        separator_(token_of(options.separator, dtype_)),
        pad_(token_of(options.pad, dtype_)) {}

  [[nodiscard]] std::string location(int64_t group) const override {
    return stored_.location(row_at(layout().starts[group] * length_));
  }

 private:
  [[nodiscard]] int64_t row_at(int64_t token) const {
    return std::ranges::upper_bound(starts_, token) - starts_.begin() - 1;
  }

  [[nodiscard]] std::vector<SourcePtr> read(int64_t group,
                                            std::span<const size_t> /*columns*/) const override {
    const int64_t rows = layout().starts[group + 1] - layout().starts[group];
    const int64_t begin = layout().starts[group] * length_;
    const int64_t end = std::min(begin + rows * length_, starts_.back());
    const auto item = static_cast<int64_t>(size_of(dtype_));
    const Value packed = Value::allocate(Value::Kind::kArray, dtype_, {rows, length_});
    const auto put = [&](const Value& tokens, int64_t start) {
      const int64_t from = std::max(start, begin);
      const int64_t to = std::min(start + std::ssize(tokens.bytes) / item, begin + rows * length_);
      if (from >= to) return;
      std::copy_n(&tokens.bytes[(from - start) * item], (to - from) * item,
                  packed.writable() + (from - begin) * item);
    };
    const int64_t first = row_at(begin);
    const int64_t last = row_at(end - 1);
    // Groups come through the cache of blocks, where the neighbour may find them.
    RowScanner scanner(stored_, first, stored_.traits().grouping == 0 ? last + 1 : first);
    for (int64_t row = first; row <= last; ++row) {
      const Value& tokens = scanner.read(row).front().value;
      const int64_t count = starts_[row + 1] - starts_[row] - (separator_.is_array() ? 1 : 0);
      if (tokens.dtype != dtype_ || std::ssize(tokens.bytes) != count * item)
        fail_data("the tokens of row {} have changed since they were counted", row);
      put(tokens, starts_[row]);
      put(separator_, starts_[row] + count);
    }
    for (int64_t token = end; token < begin + rows * length_; ++token) put(pad_, token);
    return {ragged_source(
        {Value::Kind::kArray, dtype_, {length_}, rows, packed.bytes, {}, {}, packed.owner})};
  }

  Dataset stored_;
  TokenStarts starts_;
  int64_t length_;
  DType dtype_;
  Value separator_;
  Value pad_;
};

}  // namespace

std::vector<int64_t> Dataset::lengths(std::string_view name) const {
  const Column& wanted = column(name);
  if (wanted.field.dense() && wanted.field.shape.size() > 0 && !wanted.source->needs_host())
    return std::vector(size_, wanted.field.shape[0]);
  std::vector<int64_t> result(size_);
  RowScanner scanner(Dataset({wanted}), 0, size_);
  for (int64_t row = 0; row < size_; ++row) {
    result[row] = naming_row(*this, row, [&]() -> int64_t {
      const Value& value = scanner.read(row).front().value;
      if (value.kind == Value::Kind::kMissing) fail_data("its '{}' is missing", name);
      if (value.kind == Value::Kind::kList) return std::ssize(items_of(value));
      return value.shape.size() > 0 ? value.shape[0] : std::ssize(value.bytes);
    });
  }
  return result;
}

Dataset Dataset::pack(std::string_view name, const PackOptions& options) const {
  const Column& tokens = column(name);
  const Field& field = tokens.field;
  if (field.kind != Field::Kind::kTensor || field.shape.size() != 1 || is_float(field.dtype) ||
      tokens.source->needs_host()) {
    fail_argument("pack takes stored sequences of integers, but '{}' holds {}", name,
                  to_string(field));
  }
  if (options.length < 1 || options.length > kMaxPackedLength)
    fail_argument("length must be from 1 to {}, not {}", kMaxPackedLength, options.length);
  TokenStarts starts = lengths(name);
  int64_t total = 0;
  for (int64_t& each : starts) total += std::exchange(each, total) + (options.separator ? 1 : 0);
  starts.push_back(total);
  return Dataset(
      {{tokens.name, Field::tensor(field.dtype, {options.length}),
        group_source(std::make_shared<PackedRows>(tokens, std::move(starts), options), 0)}});
}

}  // namespace headrace

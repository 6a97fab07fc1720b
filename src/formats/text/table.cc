#include "formats/text/table.h"

#include <simdjson.h>

#include <algorithm>
#include <numeric>

#include "base/text.h"
#include "formats/text/columns.h"
#include "formats/text/encoding.h"

namespace headrace {
namespace {

constexpr size_t kTextChunk = size_t{1} << 20;
constexpr size_t kMaxRecordBytes = size_t{256} << 20;
constexpr size_t kMaxColumns = 65'536;
// A table up to this size is kept in memory, so its rows are cheap to read in any order.
constexpr uint64_t kKeptTextBytes = uint64_t{64} << 20;

// Where some rows start.
struct Cut {
  uint64_t offset;
  int64_t row;
};

// Finds columns by name. Most rows have theirs in one order.
class ColumnNumbers {
 public:
  // The count of columns, for an unknown name.
  [[nodiscard]] size_t find(std::string_view name, size_t likely) const {
    if (likely < names_.size() && names_[likely] == name) return likely;
    const auto found = numbers_.find(name);
    return found != numbers_.end() ? found->second : names_.size();
  }

  // Adds an unknown name.
  size_t of(std::string_view name, size_t likely) {
    if (const size_t number = find(name, likely); number < names_.size()) return number;
    if (names_.size() == kMaxColumns) fail_data("there are over {} columns", kMaxColumns);
    names_.push_back(numbers_.emplace(name, names_.size()).first->first);
    return names_.size() - 1;
  }

 private:
  std::map<std::string, size_t, std::less<>> numbers_;
  std::vector<std::string_view> names_;
};

int64_t lines_in(std::string_view text) {
  return std::max(std::ranges::count(text, '\n'), std::ranges::count(text, '\r'));
}

void check_utf8(std::string_view text) {
  if (!simdjson::validate_utf8(text)) {
    fail_data("it is not UTF-8; save it so, or pass encoding=, such as \"cp1252\" or \"utf-16\"");
  }
  if (text.find('\0') != std::string_view::npos) {
    fail_data(
        "it has a null character, as a damaged file does, or one that needs encoding=\"utf-16le\"");
  }
}

// As a spreadsheet puts under its rows.
bool is_total(const std::vector<TextCell>& cells) {
  if (cells.size() < 2 || cells[0].text.size() > 12) return false;
  const std::string word = lower_case(trimmed(cells[0].text.substr(0, cells[0].text.find(':'))));
  return (word == "total" || word == "totals" || word == "grand total" || word == "sum") &&
         std::ranges::count(cells, TextCell::kText, &TextCell::type) == 1;
}

Bytes scan_text(const InputFile& file, std::atomic<int64_t>& done, const TextSyntax& syntax) {
  Scanner scanner(file, done);
  Bytes dialect;
  std::vector<TextColumn> columns;
  std::vector<Cut> cuts;
  int64_t rows = 0;
  int64_t line = 1;
  int64_t total_line = 0;
  try {
    if (text_of(scanner.peek(kByteOrderMark.size())).starts_with(kByteOrderMark))
      scanner.skip(kByteOrderMark.size());
    size_t asked = kTextChunk;
    std::string_view text = text_of(scanner.peek(asked));
    while (text.size() >= asked &&
           length_of_lines(text, syntax.skipped_lines) + kTextChunk / 2 > text.size()) {
      asked = 2 * text.size();
      text = text_of(scanner.peek(asked));
    }
    check_utf8(text.substr(0, line_length(text, false)));
    const size_t lead = syntax.begin(file, text, text.size() < asked, dialect);
    check_utf8(text.substr(0, lead));
    line += lines_in(text_of(scanner.take(lead)));
    WireReader settings(dialect, file.path);
    const std::unique_ptr<RowParser> parser = syntax.parser(settings);
    ColumnNumbers numbers;
    std::vector<TextCell> cells;
    for (size_t wanted = 1; !(text = text_of(scanner.peek(wanted))).empty();) {
      cells.clear();
      const size_t length = parser->parse(text, text.size() < wanted, cells);
      if (length == 0) {
        if (text.size() > kMaxRecordBytes)
          fail_data("a row is over the limit of {} bytes", kMaxRecordBytes);
        wanted = 2 * text.size();
        continue;
      }
      check_utf8(text.substr(0, length));
      if (cuts.empty() || scanner.offset() - cuts.back().offset > kTextChunk / 8)
        cuts.push_back({scanner.offset(), rows});
      for (size_t i = 0; i < cells.size(); ++i) {
        const size_t number = numbers.of(cells[i].name, i);
        if (number == columns.size()) columns.push_back({std::string(cells[i].name)});
        columns[number].add(cells[i], file.path, line);
      }
      rows += cells.empty() ? 0 : 1;
      if (!cells.empty()) total_line = is_total(cells) ? line : 0;
      line += lines_in(text_of(scanner.take(length)));
      wanted = 1;
    }
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kBadData ||
        std::string_view(error.what()).starts_with(file.path))
      throw;
    fail_data("{}, line {} (byte {}): {}", file.path, line, scanner.offset(), error.what());
  }
  std::vector<uint16_t> types(columns.size());
  std::ranges::transform(columns, types.begin(), &TextColumn::types);
  if (WireReader settings(dialect, file.path); syntax.review)
    syntax.review(file, settings, types, total_line);
  cuts.push_back({scanner.offset(), rows});
  Bytes index = scanner.begin_index();
  put_array(index, dialect);
  put_array(index, cuts);
  put_list(index, columns, [](Bytes& out, const TextColumn& column) { column.write(out); });
  return index;
}

struct TextFiles {
  struct Group {
    size_t file;
    uint64_t begin;
    uint64_t end;
  };

  TextSyntax syntax;
  char decimal = 0;
  std::vector<PlainBytes> texts = {};
  std::vector<Bytes> dialects = {};
  std::vector<Group> groups = {};
  std::vector<int64_t> starts = {0};
  std::vector<Column> columns = {};  // Without their sources.
  std::vector<uint64_t> row_bytes = {};
  ColumnNumbers numbers = {};

  void add_groups(const std::vector<Cut>& cuts) {
    for (size_t first = 0, last = 1; last < cuts.size(); ++last) {
      if (last + 1 < cuts.size() &&
          !texts.back().restarts_between(cuts[first].offset, cuts[last].offset))
        continue;
      if (cuts[last].row > cuts[first].row) {
        groups.push_back({texts.size() - 1, cuts[first].offset, cuts[last].offset});
        starts.push_back(starts.back() + cuts[last].row - cuts[first].row);
      }
      first = last;
    }
  }

  // The rows of the groups from `first` to `end`.
  [[nodiscard]] std::vector<SourcePtr> parse(size_t first, size_t end,
                                             std::span<const size_t> wanted) const {
    std::vector<std::optional<TextColumnBuilder>> builders(columns.size());
    for (const size_t i : wanted)
      builders[i].emplace(columns[i].field, decimal, starts[end] - starts[first], row_bytes[i]);
    Scratch<uint8_t> room;
    std::vector<TextCell> cells;
    cells.reserve(columns.size());
    int64_t row = 0;
    for (const Group& group : std::span(groups).subspan(first, end - first)) {
      WireReader settings(dialects[group.file], texts[group.file].file().path);
      const std::unique_ptr<RowParser> parser = syntax.parser(settings);
      parser->skip_types();
      std::string_view text =
          text_of(texts[group.file].read(group.begin, group.end - group.begin, room));
      for (; !text.empty(); row += cells.empty() ? 0 : 1) {
        cells.clear();
        text.remove_prefix(parser->parse(text, true, cells));
        for (size_t i = 0; i < cells.size(); ++i) {
          const size_t number = numbers.find(cells[i].name, i);
          if (number >= builders.size()) continue;
          if (auto& builder = builders[number]) builder->set(row, cells[i]);
        }
      }
    }
    std::vector<SourcePtr> sources;
    for (const size_t i : wanted) {
      if (auto& builder = builders[i]) sources.push_back(builder->finish(row));
    }
    return sources;
  }
};

class TextGroups final : public GroupTable {
 public:
  TextGroups(Layout layout, TextFiles files)
      : GroupTable(std::move(layout)), files_(std::move(files)) {}

  [[nodiscard]] std::string location(int64_t group) const override {
    return files_.texts[files_.groups[group].file].file().path;
  }

 private:
  [[nodiscard]] std::vector<SourcePtr> read(int64_t group,
                                            std::span<const size_t> columns) const override {
    return files_.parse(group, group + 1, columns);
  }

  TextFiles files_;
};

}  // namespace

size_t line_length(std::string_view text, bool at_end) {
  // A stretch at a time, so that a file with one kind of end is not searched to its end for the
  // other.
  constexpr size_t kStretch = 512;
  size_t end = 0;
  for (size_t passed = kStretch; passed == kStretch; end += passed) {
    std::string_view stretch = text.substr(end, kStretch);
    stretch = stretch.substr(0, stretch.find('\n'));
    passed = std::min(stretch.find('\r'), stretch.size());
  }
  if (end + 1 >= text.size() && !text.substr(end).starts_with('\n'))
    return at_end ? text.size() : 0;
  return end + (text.substr(end).starts_with("\r\n") ? 2 : 1);
}

size_t length_of_lines(std::string_view text, int64_t count) {
  size_t length = 0;
  for (; count > 0 && length < text.size(); --count)
    length += line_length(text.substr(length), true);
  return length;
}

Dataset open_text_table(Input input, const OpenOptions& options, TextSyntax syntax) {
  syntax.skipped_lines = options.skip_rows.value_or(0);
  for (InputFile& file : input.files) {
    if (!options.encoding.empty()) file = as_utf8(file, options.encoding);
  }
  const std::vector<Bytes> indexes =
      indexes_of(input, syntax.kind, options,
                 [&](const InputFile& file, auto& done) { return scan_text(file, done, syntax); });
  TextFiles files{std::move(syntax), options.decimal.value_or(0)};
  std::vector<TextColumn> seen;
  ColumnNumbers numbers;
  for (size_t i = 0; i < indexes.size(); ++i) {
    WireReader index(indexes[i], input.files[i].path);
    files.texts.emplace_back(input.files[i], index);
    files.dialects.push_back(index.array<uint8_t>());
    files.add_groups(index.array<Cut>());
    for (const TextColumn& column : index.list([&] { return TextColumn::read(index); })) {
      const size_t number = numbers.of(column.name, SIZE_MAX);
      if (number == seen.size()) seen.push_back({column.name});
      seen[number].add(column);
    }
  }
  // Spreadsheets save columns that only once held something.
  std::erase_if(seen, [](const TextColumn& column) {
    return column.name.starts_with(kUnnamed) && !column.filled;
  });
  const auto having = [&](int type) {
    return std::ranges::find_if(seen, [&](const TextColumn& column) {
      return (column.types & type) != 0 && column.texts == 0 &&
             !options.schema.contains(column.name);
    });
  };
  if (having(TextCell::kCommaFloat) != seen.end() && having(TextCell::kFloat) != seen.end()) {
    fail_data(
        "column '{}' of {} has decimal commas, so the points in '{}' can be read in two ways; pass "
        "decimal=\",\" if they mark thousands",
        having(TextCell::kCommaFloat)->name, input.files[0].path, having(TextCell::kFloat)->name);
  }
  const int64_t rows = files.starts.back();
  if (seen.empty()) fail_data("{} has no rows", input.files[0].path);

  GroupTable::Layout layout{files.starts, {}, input.fingerprint(), input.remote()};
  for (const TextColumn& column : seen) {
    const auto wanted = options.schema.find(column.name);
    const Field field = column.field(wanted == options.schema.end() ? nullptr : &wanted->second,
                                     input.format == "jsonl");
    files.columns.push_back({column.name, field, nullptr});
    files.numbers.of(column.name, SIZE_MAX);
    layout.row_bytes.push_back(
        sizeof(int64_t) + (field.dense() && field.shape.size() == 0 ? 0 : column.bytes / rows));
  }
  files.row_bytes = layout.row_bytes;
  std::vector<Column> columns = files.columns;
  if (std::reduce(layout.row_bytes.begin(), layout.row_bytes.end()) <= kKeptTextBytes / rows) {
    std::vector<size_t> all(columns.size());
    std::iota(all.begin(), all.end(), 0);
    const std::vector<SourcePtr> sources = files.parse(0, files.groups.size(), all);
    for (size_t i = 0; i < columns.size(); ++i) columns[i].source = sources[i];
  } else {
    const auto table = std::make_shared<const TextGroups>(std::move(layout), std::move(files));
    for (size_t i = 0; i < columns.size(); ++i) columns[i].source = group_source(table, i);
  }
  return Dataset(std::move(columns));
}

}  // namespace headrace

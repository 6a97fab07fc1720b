// CSV and TSV, as programs and spreadsheets save them.

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "formats/formats.h"
#include "formats/text/csv_records.h"
#include "formats/text/table.h"

namespace headrace {
namespace {

struct CsvDialect {
  char delimiter = ',';
  bool padded = false;
  std::vector<std::string> names = {};
  bool guessed_header = false;  // Whether the names are a first row that nobody has vouched for.

  void write(Bytes& out) const {
    for (const int flag : {int{delimiter}, int{padded}, int{guessed_header}})
      put<uint8_t>(out, flag);
    put_list(out, names, [](Bytes& to, const std::string& name) { put_text(to, name); });
  }
  static CsvDialect read(WireReader& in) {
    CsvDialect dialect{in.get<char>(), in.get<uint8_t>() != 0};
    dialect.guessed_header = in.get<uint8_t>() != 0;
    dialect.names = in.list([&] { return in.text(); });
    return dialect;
  }
};

// How well a delimiter fits the first records.
struct Fit {
  size_t records = 0;  // That have the most usual number of fields, if that is more than one.
  size_t width = 0;    // The most that are filled.
  size_t sampled = 0;  // Records that are not blank.
};

Fit fit_of(std::string_view text, bool whole, char delimiter) {
  constexpr int kSampled = 200;
  CsvSplitter splitter(delimiter, true);
  std::map<size_t, size_t> counts;
  Fit fit;
  try {
    for (int i = 0; i < kSampled && !text.empty(); ++i) {
      const size_t length = splitter.split(text, whole);
      if (length == 0) break;
      text.remove_prefix(length);
      if (splitter.width() == 0) continue;
      ++fit.sampled;
      fit.width = std::max(fit.width, splitter.width());
      const size_t fields = splitter.fields().size();
      if (fields > 1 && ++counts[fields] >= fit.records) fit.records = counts[fields];
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the scan says where.
  }
  return fit;
}

char find_delimiter(const InputFile& file, std::string_view text, bool whole) {
  const std::string name = lower_case(file.name());
  const char usual = name.find(".tsv") != std::string::npos ? '\t' : ',';
  char best = usual;
  size_t most = fit_of(text, whole, usual).records;
  for (const char other : {'\t', ';', ',', '|'}) {
    // A single column may hold any of these here and there.
    const Fit fit = fit_of(text, whole, other);
    if (fit.records > most && (most > 0 || 2 * fit.records > fit.sampled))
      std::tie(best, most) = std::pair(other, fit.records);
  }
  return best;
}

// Finds the delimiter and the header. Returns the length of all before the rows.
size_t find_dialect(const InputFile& file, std::string_view text, bool whole,
                    const OpenOptions& options, CsvDialect& dialect) {
  size_t start = length_of_lines(text, options.skip_rows.value_or(0));
  std::optional<char> delimiter = options.delimiter;
  // Excel's way to name it.
  if (const std::string_view line = trimmed(text.substr(0, line_length(text, whole)));
      line.size() == 5 && line.starts_with("sep=")) {
    delimiter = delimiter.value_or(line[4]);
    start = std::max(start, line_length(text, whole));
  }
  dialect.delimiter = delimiter ? *delimiter : find_delimiter(file, text.substr(start), whole);
  const Fit fit = fit_of(text.substr(start), whole, dialect.delimiter);
  const bool has_header = options.header.value_or(options.names.empty());
  CsvSplitter splitter(dialect.delimiter, false);
  size_t length = 0;
  for (;; start += length) {
    if (start == text.size()) fail_data("{} has no rows", file.path);
    length = splitter.split(text.substr(start), whole);
    if (length == 0) fail_data("{} has no end of a row in its first megabyte", file.path);
    const bool title = has_header && !options.skip_rows && splitter.width() == 1 && fit.width > 1 &&
                       fit.records > 0;
    if (splitter.width() > 0 && !title) break;
  }
  dialect.padded = std::ranges::any_of(splitter.fields(), [](std::string_view field) {
    return !field.empty() && (field.starts_with(' ') || field.ends_with(' '));
  });
  splitter = CsvSplitter(dialect.delimiter, true);
  splitter.split(text.substr(start), whole);
  const std::vector<std::string_view>& fields = splitter.fields();
  if (!options.names.empty() &&
      (options.names.size() < splitter.width() || options.names.size() > fields.size())) {
    fail_argument("{} names are given for the {} columns of {}", options.names.size(),
                  fields.size(), file.path);
  }
  std::set<std::string> taken;
  for (size_t i = 0; i < fields.size(); ++i) {
    std::string name(i < options.names.size() ? options.names[i]
                     : has_header             ? trimmed(fields[i])
                                              : "");
    if (name.empty()) name = fmt::format("{}{}", kUnnamed, i + 1);
    if (!taken.insert(name).second) {
      fail_data(
          "{} has two columns named '{}'; if that row is not its header, pass header= or "
          "skip_rows=",
          file.path, name);
    }
    dialect.names.push_back(std::move(name));
  }
  dialect.guessed_header = has_header && !options.header;
  return has_header ? start + length : start;
}

// To take a row of data for the header would lose a sample, and to take a total for data would add
// one.
void review_header(const InputFile& file, WireReader& settings, const std::vector<uint16_t>& types,
                   int64_t total_line) {
  const CsvDialect dialect = CsvDialect::read(settings);
  if (!dialect.guessed_header) return;
  if (total_line > 0) {
    fail_data(
        "line {} of {} looks like a total; remove it, or pass header=True to keep it as a row",
        total_line, file.path);
  }
  for (size_t i = 0; i < std::min(types.size(), dialect.names.size()); ++i) {
    const std::string& name = dialect.names[i];
    const TextCell::Type type = type_of_text(name, 0);
    // pandas numbers columns that have no names.
    const bool numbered =
        name == std::to_string(i) && dialect.names.size() > 2 && dialect.names[2] == "2";
    const bool alike =
        type != TextCell::kText && type != TextCell::kBlank && (types[i] & TextCell::kText) == 0;
    if ((alike && !numbered) || names_image(name)) {
      fail_data(
          "the first row of {} has '{}', which looks like data; pass header=True if it names the "
          "columns, or else header=False or their names",
          file.path, name);
    }
  }
}

class CsvParser final : public RowParser {
 public:
  CsvParser(CsvDialect dialect, char decimal)
      : dialect_(std::move(dialect)),
        splitter_(dialect_.delimiter, dialect_.padded),
        decimal_(decimal) {
    for (named_ = dialect_.names.size();
         named_ > 1 && dialect_.names[named_ - 1].starts_with(kUnnamed);)
      --named_;
  }

  size_t parse(std::string_view text, bool at_end, std::vector<TextCell>& cells) override {
    const size_t length = splitter_.split(text, at_end);
    if (length == 0 || splitter_.width() == 0) return length;
    const std::vector<std::string_view>& fields = splitter_.fields();
    const std::vector<std::string>& names = dialect_.names;
    if (fields.size() < named_ || splitter_.width() > names.size()) {
      fail_data(
          "it has {} fields, but the columns are {}; if they are not, pass delimiter=, header= or "
          "skip_rows=",
          fields.size(),
          fmt::join(std::span(names).first(std::min<size_t>(names.size(), 12)), ", "));
    }
    // Files that were joined end to end repeat their header.
    if (named_ > 1 && dialect_.guessed_header &&
        std::equal(names.begin(), names.begin() + static_cast<ptrdiff_t>(named_), fields.begin())) {
      return length;
    }
    for (size_t i = 0; i < std::min(fields.size(), names.size()); ++i) {
      cells.push_back({names[i], type_of(fields[i]), fields[i]});
    }
    return length;
  }

  void skip_types() override { typed_ = false; }

 private:
  [[nodiscard]] TextCell::Type type_of(std::string_view field) const {
    if (!typed_) return is_blank(field) ? TextCell::kBlank : TextCell::kText;
    const TextCell::Type type = type_of_text(field, decimal_);
    // Between commas, "1,5" is more likely a list.
    return type == TextCell::kCommaFloat && dialect_.delimiter == ',' ? TextCell::kText : type;
  }

  CsvDialect dialect_;
  CsvSplitter splitter_;
  char decimal_;
  size_t named_;  // The columns that every row must have.
  bool typed_ = true;
};

}  // namespace

Dataset open_csv(const Input& input, const OpenOptions& options) {
  const char decimal = options.decimal.value_or(0);
  if (options.decimal && decimal != '.' && decimal != ',')
    fail_argument("decimal must be \".\" or \",\"");
  if (options.delimiter &&
      std::string_view("\"\r\n").find(*options.delimiter) != std::string_view::npos) {
    fail_argument("a quote or the end of a line cannot be the delimiter");
  }
  TextSyntax syntax;
  syntax.kind = fmt::format("csv {} {} {} {} {}", int{options.delimiter.value_or(0)}, int{decimal},
                            options.header ? int{*options.header} : -1,
                            options.skip_rows.value_or(-1), fmt::join(options.names, "\n"));
  // It is called only while this call lasts.
  syntax.begin = [&options](const InputFile& file, std::string_view start, bool whole, Bytes& out) {
    CsvDialect dialect;
    const size_t lead = find_dialect(file, start, whole, options, dialect);
    dialect.write(out);
    return lead;
  };
  syntax.parser = [decimal](WireReader& in) {
    return std::make_unique<CsvParser>(CsvDialect::read(in), decimal);
  };
  syntax.review = &review_header;
  return open_text_table(input, options, std::move(syntax));
}

}  // namespace headrace

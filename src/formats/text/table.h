// What CSV, JSON Lines and lines of text share. A scan finds the type of each column and cuts the
// rows into groups, which are parsed again when they are read.

#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "formats/reading/scanner.h"
#include "formats/text/cells.h"

namespace headrace {

// Parses the rows of one file. Use one on each thread.
class RowParser {
 public:
  virtual ~RowParser() = default;

  // Takes the first record of `text` and adds its cells, which are valid until the next call; a
  // blank one has none. Returns its length, or 0 if it may go on beyond `text`. Throws Error.
  virtual size_t parse(std::string_view text, bool at_end, std::vector<TextCell>& cells) = 0;
  // From now on it need only tell kAbsent and kBlank from the other types.
  virtual void skip_types() {}
};

struct TextSyntax {
  std::string kind;  // For the index: the format and its options.
  // Looks at the start of a file. Returns the bytes that come before its rows, and adds what
  // `parser` needs to `dialect`.
  std::function<size_t(const InputFile& file, std::string_view start, bool whole, Bytes& dialect)>
      begin;
  std::function<std::unique_ptr<RowParser>(WireReader& dialect)> parser;
  // Gets the types that the columns turned out to have in a file, and the line of its last row if
  // that looks like a total, or else 0. It may throw Error.
  std::function<void(const InputFile& file, WireReader& dialect, const std::vector<uint16_t>& types,
                     int64_t total_line)>
      review = {};
  int64_t skipped_lines = 0;  // That `begin` must see, and some rows after them.
};

// With its number from 1, the name of a column that has none.
inline constexpr std::string_view kUnnamed = "column_";

Dataset open_text_table(Input input, const OpenOptions& options, TextSyntax syntax);

// The length of the first line with its end, which is LF, CRLF or CR; 0 if it may go on.
size_t line_length(std::string_view text, bool at_end);
size_t length_of_lines(std::string_view text, int64_t count);

}  // namespace headrace

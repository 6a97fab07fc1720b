#pragma once

#include <string>

#include "formats/reading/records.h"
#include "formats/text/cells.h"

namespace headrace {

// What a scan has seen of one column of a text table.
struct TextColumn {
  std::string name;
  uint16_t types = 0;
  int64_t shortest = INT64_MAX;  // Of its lists of numbers.
  int64_t longest = 0;
  uint64_t bytes = 0;
  int64_t numbers = 0;
  int64_t texts = 0;
  int64_t negatives = 0;  // Of the texts: numbers as accountants write them.
  bool starts_with_text = false;
  bool filled = false;  // Whether a cell is more than empty.
  // For messages: the first cell of kText, and of kGrouped, with its place.
  std::string first_text = {};
  std::string first_grouped = {};

  void add(const TextCell& cell, const std::string& path, int64_t line);
  void add(const TextColumn& other);
  void write(Bytes& out) const;
  static TextColumn read(WireReader& in);

  // Throws Error if its numbers can be read in two ways, or are not those that `wanted` asks for.
  [[nodiscard]] Field field(const Field* wanted, bool json) const;
};

// Gathers the values of one column in a group of rows. Its field must outlive it.
class TextColumnBuilder {
 public:
  // `row_bytes` is about what a value takes.
  TextColumnBuilder(const Field& field, char decimal, int64_t rows, uint64_t row_bytes);

  // Rows come in order, and those that get no cell are missing.
  void set(int64_t row, const TextCell& cell);
  SourcePtr finish(int64_t rows);

 private:
  void add_number(std::string_view text);
  void pad_to(int64_t rows);
  [[nodiscard]] bool fixed() const { return field_.dense(); }
  [[nodiscard]] size_t fixed_bytes() const {
    return field_.shape.elements() * size_of(field_.dtype);
  }

  struct Data {
    Bytes bytes;
    std::vector<int64_t> offsets;  // Unless the values have one size.
    Bytes missing;                 // Empty until a value is.
  };

  const Field& field_;
  int64_t rows_ = 0;
  char decimal_;
  std::shared_ptr<Data> data_ = std::make_shared<Data>();
};

}  // namespace headrace

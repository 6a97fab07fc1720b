#pragma once

#include <optional>
#include <vector>

#include "headrace/decoder.h"
#include "headrace/schema.h"

namespace headrace::native {

// What is stored beside an image file.
struct ImageFacts {
  ImageHeader header;
  std::vector<uint8_t> seek_points;
};

// Checks values against their columns. Use one on each thread.
class Fitter {
 public:
  explicit Fitter(bool seek_points) : seek_points_(seek_points) {}

  // Throws an Error (kBadData) that names the column. Fills `facts` for an image file.
  void check(const ColumnSpec& column, const Value& value, ImageFacts& facts);
  // The same for a value that the caller gave, so the kind is kInvalidArgument.
  void check_given(const ColumnSpec& column, const Value& value, ImageFacts& facts,
                   std::optional<int64_t> row);

 private:
  void examine(const Field& field, ByteView file, ImageFacts& facts);

  bool seek_points_;
  Decoder decoder_;
};

}  // namespace headrace::native

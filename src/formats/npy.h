#pragma once

#include "headrace/value.h"

namespace headrace {

struct NpyHeader {
  DType dtype = DType::kUint8;
  Shape shape;
  bool big_endian = false;
  bool column_major = false;
  size_t size = 0;  // The data follows it.
};

inline constexpr size_t kMaxNpyHeader = 10'000;

// Both throw Error for what is not a .npy file of numbers.
NpyHeader parse_npy_header(ByteView start);
// Also takes a compressed .npz file of one array. The result may point into the file.
Value parse_npy(ByteView file);

}  // namespace headrace

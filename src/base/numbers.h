#pragma once

#include <algorithm>
#include <span>

#include "headrace/value.h"

namespace headrace {

// The same array with another type, or itself. Throws Error if an integer type cannot hold one of
// the numbers, or if either type is a 16-bit float.
Value cast_numbers(const Value& array, DType dtype);

template <class T>
Value array_of(std::span<const T> items, DType dtype, const Shape& shape) {
  Value array = Value::allocate(Value::Kind::kArray, dtype, shape);
  std::ranges::copy(items, array.writable<T>());
  return array;
}

}  // namespace headrace

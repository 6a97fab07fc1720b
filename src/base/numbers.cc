#include "base/numbers.h"

#include <limits>

#include "base/fail.h"

namespace headrace {
namespace {

// Calls `action` with a zero of the type.
template <class Action>
void with_type(DType dtype, const Action& action) {
  switch (dtype) {
    case DType::kBool:
      return action(bool{});
    case DType::kUint8:
      return action(uint8_t{});
    case DType::kUint16:
      return action(uint16_t{});
    case DType::kUint32:
      return action(uint32_t{});
    case DType::kUint64:
      return action(uint64_t{});
    case DType::kInt8:
      return action(int8_t{});
    case DType::kInt16:
      return action(int16_t{});
    case DType::kInt32:
      return action(int32_t{});
    case DType::kInt64:
      return action(int64_t{});
    case DType::kFloat32:
      return action(float{});
    case DType::kFloat64:
      return action(double{});
    default:
      fail_argument("numbers cannot be converted to or from {}", name_of(dtype));
  }
}

}  // namespace

// Tokens are simply widened. The rest go through long double, which holds every number.
Value cast_numbers(const Value& array, DType dtype) {
  if (array.dtype == dtype) return array;
  Value result = Value::allocate(Value::Kind::kArray, dtype, array.shape);
  if (dtype == DType::kInt64 && !is_float(array.dtype) && array.dtype != DType::kUint64) {
    with_type(array.dtype == DType::kBool ? DType::kUint8 : array.dtype, [&]<class From>(From) {
      if constexpr (std::is_integral_v<From>)
        std::ranges::copy(array.as<From>(), result.writable<int64_t>());
    });
    return result;
  }
  std::vector<long double> numbers;
  with_type(array.dtype == DType::kBool ? DType::kUint8 : array.dtype, [&]<class From>(From) {
    numbers.assign(array.as<From>().begin(), array.as<From>().end());
  });
  with_type(dtype, [&]<class To>(To) {
    std::ranges::transform(numbers, result.writable<To>(), [&](long double number) {
      using Limits = std::numeric_limits<To>;
      if (Limits::is_integer && !(number >= Limits::lowest() && number <= Limits::max() &&
                                  static_cast<To>(number) == number)) {
        fail_data("{} does not fit {}", static_cast<double>(number), name_of(dtype));
      }
      return static_cast<To>(number);
    });
  });
  return result;
}

}  // namespace headrace

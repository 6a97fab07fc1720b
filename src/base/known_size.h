#pragma once

#include <cstddef>
#include <type_traits>

namespace headrace {

// Lets the compiler know the usual sizes of numbers.
template <class Action>
auto with_size(size_t bytes, const Action& action) {
  if (bytes == 4) return action(std::integral_constant<size_t, 4>());
  if (bytes == 8) return action(std::integral_constant<size_t, 8>());
  return action(bytes);
}

}  // namespace headrace

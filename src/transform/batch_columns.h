#pragma once

#include <optional>

#include "transform/types.h"

// What the transforms of batches need to know of columns.
namespace headrace::transforms {

inline constexpr Transform::Traits kOfBatches = {.level = Transform::Level::kBatch};
inline constexpr int64_t kIgnoredLabel = -100;  // PyTorch's losses pass over it.

// Each is null if there is none.
ValueColumn* find_column(const BatchWork& batch, std::string_view name);
const Field* find_field(const BatchWork& batch, std::string_view name);
// The one named; or else "input_ids", "tokens", or the only column of integer sequences.
ValueColumn* find_tokens(const BatchWork& batch, const std::optional<std::string>& name);

// Throws Error if there is none.
ValueColumn& column_named(const BatchWork& batch, std::string_view name);
// Throws Error if there is one of that name. Pointers to columns do not survive it.
void add_column(const BatchWork& batch, ValueColumn column);
bool is_per_object(const BatchWork& batch, std::string_view name);
bool holds_integers(const Value& value);

}  // namespace headrace::transforms

#pragma once

#include <string>
#include <vector>

#include "loader/recipe.h"

namespace headrace {

// Tries the transforms on samples that are made up from the schema, so that a list that cannot work
// fails before any is read. Throws Error.
void rehearse(const Dataset& dataset, const LoaderOptions& options, const Recipe& recipe);

// The plan of such a sample in one phase, in words.
std::vector<std::string> explain_phase(const Dataset& dataset, const Recipe& recipe, int phase);

}  // namespace headrace

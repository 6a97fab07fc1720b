#pragma once

#include "formats/formats.h"

namespace headrace {

// The format of a folder, unless one is `wanted`, and its files of that format in order. Throws
// Error if it could be of several. It lists some folders more than once.
Input survey_folder(const InputFile& folder, const Format* wanted);

}  // namespace headrace

#pragma once

#include <string_view>

#include "formats/formats.h"

namespace headrace {

// The format that a file's first bytes show, or else the one that its name suggests, which may be
// null. Throws an Error that says what to do if there is neither.
std::string_view sniff_format(const InputFile& file, const Format* suggested);

}  // namespace headrace

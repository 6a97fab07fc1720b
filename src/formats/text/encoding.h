#pragma once

#include "headrace/input.h"

namespace headrace {

// A copy of a text file in memory, as UTF-8. `encoding` is a name of iconv's. Throws Error.
InputFile as_utf8(const InputFile& file, const std::string& encoding);

}  // namespace headrace

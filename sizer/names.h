// Names that came out of a binary, which may hold any bytes.

#ifndef WHITTLE_SIZER_NAMES_H_
#define WHITTLE_SIZER_NAMES_H_

#include <string>
#include <string_view>

namespace whittle::sizer {

// Valid UTF-8 that cannot steer a terminal: control characters, direction
// overrides and broken sequences become \xNN.
std::string Printable(std::string name);
void AppendPrintable(std::string_view name, std::string& text);

// A demangled name less what compilers add or number as they please, such as
// ".isra.0", " (.llvm.123)" and the 3 of "$_3".
std::string StableName(std::string_view name);

}  // namespace whittle::sizer

#endif  // WHITTLE_SIZER_NAMES_H_

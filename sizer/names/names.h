// Names that came out of a binary, which may hold any bytes.

#ifndef WHITTLE_SIZER_NAMES_NAMES_H_
#define WHITTLE_SIZER_NAMES_NAMES_H_

#include <string>
#include <string_view>

namespace whittle::sizer {

// Valid UTF-8 that cannot steer a terminal: control characters, direction
// overrides and broken sequences become \xNN.
std::string Printable(std::string name);
void AppendPrintable(std::string_view name, std::string& text);

// The names of all rows that the sizer makes itself, as a pattern for both RE2
// and JavaScript.
inline constexpr char kOwnRows[] =
    R"(^\[(?:alignment|appended data|member headers|signature|)"
    R"(signing block|zip directory|)"
    R"(archive headers and index|core and shared|filtered out|headers|)"
    R"(no package|other members|outside the (?:segments|workspace)|padding|)"
    R"(relocations|section .*|segment \d+|smaller symbols|string table|)"
    R"(not tensors|strippable|symbol table|total|unknown|[\d,]+ more)\]$)";

bool IsOwnRow(std::string_view name);

// A user's name as a row's: printable, and in quotes if it would otherwise be
// the name of one of the sizer's own rows.
std::string UserRow(std::string name);

// A demangled name less what compilers add or number as they please, such as
// ".isra.0", " (.llvm.123)" and the 3 of "$_3".
std::string StableName(std::string_view name);

}  // namespace whittle::sizer

#endif  // WHITTLE_SIZER_NAMES_NAMES_H_

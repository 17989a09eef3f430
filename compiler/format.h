// What the optimizer's files have beyond PyTorch's bytecode.

#ifndef WHITTLE_COMPILER_FORMAT_H_
#define WHITTLE_COMPILER_FORMAT_H_

namespace whittle::compiler {

// The zip record that marks a file as Whittle's. It holds kFormatVersion as
// text. Raise that only if an older optimizer would misread a newer file.
inline constexpr char kFormatRecord[] = "whittle_format";
inline constexpr int kFormatVersion = 1;

}  // namespace whittle::compiler

#endif  // WHITTLE_COMPILER_FORMAT_H_

// How generated code spells dtypes, numbers and names.

#ifndef WHITTLE_COMPILER_AOT_SPELLING_H_
#define WHITTLE_COMPILER_AOT_SPELLING_H_

#include <string>
#include <string_view>

#include "runtime/base/dtype.h"
#include "runtime/core/dims.h"

namespace whittle::aot {

// The C type, or "" if C has none.
std::string_view ElementType(DType dtype);

// An expression with exactly the value of that element.
std::string ElementLiteral(DType dtype, const void* element);

std::string ShapeText(const core::Dims& sizes);  // "[1, 3]"

// Each character that an identifier cannot have becomes an underscore.
std::string Identifier(std::string_view text);

std::string StringLiteral(std::string_view text);

}  // namespace whittle::aot

#endif  // WHITTLE_COMPILER_AOT_SPELLING_H_

// TorchScript repeats each operator on Python numbers for every mix of int and
// float. These spell out such a set of schemas.

#ifndef WHITTLE_RUNTIME_OPS_SUPPORT_NUMBER_SCHEMAS_H_
#define WHITTLE_RUNTIME_OPS_SUPPORT_NUMBER_SCHEMAS_H_

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are string literals.
// clang-format off
#define WHITTLE_UNARY_NUMBER_SCHEMAS(name, of_int, of_float) \
  name ".int(int a) -> " of_int ";"                          \
  name ".float(float a) -> " of_float ";"

#define WHITTLE_BINARY_NUMBER_SCHEMAS(name, of_ints, of_floats) \
  name ".int(int a, int b) -> " of_ints ";"                     \
  name ".float(float a, float b) -> " of_floats ";"             \
  name ".int_float(int a, float b) -> " of_floats ";"           \
  name ".float_int(float a, int b) -> " of_floats ";"

// Two ints give an int, and any other pair a float.
#define WHITTLE_ARITHMETIC_SCHEMAS(name)              \
  WHITTLE_BINARY_NUMBER_SCHEMAS(name, "int", "float") \
  name "(Scalar a, Scalar b) -> Scalar;"

// Every pair gives the same type.
#define WHITTLE_NUMBER_PAIR_SCHEMAS(name, result)     \
  WHITTLE_BINARY_NUMBER_SCHEMAS(name, result, result) \
  name "(Scalar a, Scalar b) -> " result ";"
// clang-format on
// NOLINTEND(bugprone-macro-parentheses)

#endif  // WHITTLE_RUNTIME_OPS_SUPPORT_NUMBER_SCHEMAS_H_

// A model that was built with a user's flags has the weights of one that was
// not.

#include <algorithm>

#include "app/compiled_digits.h"
#include "tests/release/digits.h"

int main() {
  static char arena[TESTS_RELEASE_DIGITS_ARENA_BYTES];
  float pixels[64];
  for (int i = 0; i < 64; ++i) pixels[i] = static_cast<float>(i) / 64;
  float got[10];
  float expected[10];
  const bool ran = tests_release_digits_run(pixels, got, arena) == nullptr &&
                   app_compiled_digits_run(pixels, expected, arena) == nullptr;
  return ran && std::equal(got, got + 10, expected) ? 0 : 1;
}

// Runs the demo's two models on its pruned runtime: multiplies three numbers by
// 14, and reads a digit that is drawn with # in an 8 by 8 text file.
//
//   demo SIMPLE_MODEL DIGITS_MODEL DRAWING...

#include <algorithm>
#include <cstdio>

#include "app/pruned_runtime.h"

namespace {

constexpr int kSide = 8;

bool Fail(const char* message) {
  std::fprintf(stderr, "%s\n", message);
  return false;
}

bool Multiply(const char* path) {
  auto model =
      whittle::Model::Load(whittle::runtimes::app_pruned_runtime(), path);
  if (!model.ok()) return Fail(model.error());

  const float numbers[] = {1, 2, 3};
  auto result = model->Forward({whittle::Value::Tensor(numbers, {3})});
  if (!result.ok()) return Fail(result.error());

  const float* products = result->data<float>();
  std::printf("14 * [1, 2, 3] = [%g, %g, %g]\n", products[0], products[1],
              products[2]);
  return true;
}

bool ReadDrawing(const char* path, float (&pixels)[kSide * kSide]) {
  std::FILE* const file = std::fopen(path, "r");
  if (file == nullptr) {
    std::perror(path);
    return false;
  }
  bool fits = true;
  for (int row = 0, column = 0, c = std::fgetc(file); c != EOF;
       c = std::fgetc(file)) {
    if (c == '#' && (row >= kSide || column >= kSide)) fits = false;
    if (c == '#' && fits) pixels[row * kSide + column] = 1;
    if (c == '\n') ++row;
    // The bytes of a byte order mark take no room.
    column = c == '\n' ? 0 : column + (c < 0x80 ? 1 : 0);
  }
  std::fclose(file);
  return fits || Fail("the drawing must fit in 8 rows of 8 characters");
}

bool ReadDigit(whittle::Model& model, const char* drawing) {
  float pixels[kSide * kSide] = {};
  if (!ReadDrawing(drawing, pixels)) return false;
  auto result =
      model.Forward({whittle::Value::Tensor(pixels, {1, 1, kSide, kSide})});
  if (!result.ok()) return Fail(result.error());
  const float* const probabilities = result->data<float>();
  const float* const best =
      std::max_element(probabilities, probabilities + result->element_count());
  std::printf("%s is a %d (%.0f%% sure)\n", drawing,
              static_cast<int>(best - probabilities), 100 * *best);
  return true;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 4) {
    Fail("usage: demo SIMPLE_MODEL DIGITS_MODEL DRAWING...");
    return 2;
  }
  auto digits =
      whittle::Model::Load(whittle::runtimes::app_pruned_runtime(), argv[2]);
  bool ok = Multiply(argv[1]) && (digits.ok() || Fail(digits.error()));
  for (int i = 3; i < argc && ok; ++i) ok = ReadDigit(*digits, argv[i]);
  return ok ? 0 : 1;
}

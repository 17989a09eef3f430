// The interpreter runs a model from flash, with the program's allocator. The
// link fails if anything calls malloc.

#include <cmath>
#include <cstddef>
#include <cstdio>

#include "app/compiled_digits.h"
#include "app/pruned_runtime.h"

__asm__(
    ".pushsection .rodata\n.balign 64\n"
    "model_file: .incbin \"app/digits.ptl\"\n"
    "model_file_end:\n.popsection");
extern "C" const char model_file[], model_file_end[];

namespace {

alignas(8) char heap[1 << 20];
size_t used = 0;
int live = 0;

bool GivesTheCompiledModelsScores() {
  static char arena[APP_COMPILED_DIGITS_ARENA_BYTES];
  float pixels[64];
  for (int i = 0; i < 64; ++i) pixels[i] = static_cast<float>(i % 5) / 4;
  float expected[10];
  if (app_compiled_digits_run(pixels, expected, arena) != nullptr) return false;

  auto model = whittle::Model::Load(whittle::runtimes::app_pruned_runtime(),
                                    model_file, model_file_end - model_file);
  if (!model.ok()) return std::puts(model.error()), false;
  const auto scores =
      model->Forward({whittle::Value::Tensor(pixels, {1, 1, 8, 8})});
  if (!scores.ok()) return std::puts(scores.error()), false;
  for (int i = 0; i < 10; ++i) {
    if (!(std::fabs(scores->data<float>()[i] - expected[i]) < 1e-4F))
      return false;
  }
  return true;
}

}  // namespace

// Its blocks are aligned to 8 bytes, and half of them to no more.
void* whittle_allocate(size_t bytes) {
  bytes = (bytes + 15) / 16 * 16 + 8;
  if (bytes > sizeof(heap) - used) return nullptr;
  ++live;
  used += bytes;
  return heap + used - bytes;
}

void whittle_deallocate(void* /*block*/) { --live; }

int main() {
  return GivesTheCompiledModelsScores() && used > 0 && live == 0 ? 0 : 1;
}

// Compiled models on a Cortex-M: their stack, and the keyword spotter's
// instructions. qemu must run with -icount, so that its clock counts those.

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "examples/keyword_spotter/spotter.h"
#include "tests/devices/lean_keyword.h"
#include "tests/devices/variety.h"
#include "tests/zoo/keyword_aot.h"

enum { kMostStack = 2048, kPaintedWords = 16384, kPaint = 0x5AFE5AFE };

// 25 by 5 pixels of 64 channels: 40 taps, then four times 9 taps and 64 inputs.
static const double kSpotterProducts = 8000 * (40 + 4 * (9 + 64)) + 64 * 12;

static void* input;
static void* output;
static void* arena;

static const char* Spotter(void) {
  return examples_keyword_spotter_spotter_run(input, output, arena);
}
static const char* Keyword(void) {
  return tests_zoo_keyword_aot_run(input, output, arena);
}
static const char* LeanKeyword(void) {
  return tests_devices_lean_keyword_run(input, output, arena);
}
static const char* Variety(void) {
  return tests_devices_variety_run(input, output, arena);
}

static const char* TwoMillionInstructions(void) {
  uint32_t turns = 1000000;
  __asm__ volatile("1: subs %0, #1\nbne 1b" : "+r"(turns) : : "cc");
  return NULL;
}

__attribute__((noinline)) static int StackOf(const char* (*run)(void)) {
  volatile uint32_t* top;
  __asm__ volatile("mov %0, sp" : "=r"(top));
  for (int i = 1; i <= kPaintedWords; ++i) top[-i] = kPaint;
  if (run() != NULL) exit(2);
  int words = kPaintedWords;
  while (top[-words] == kPaint) --words;
  return 4 * words;
}

// By SysTick, which counts down.
static double TicksOf(const char* (*run)(void)) {
  enum { kControl, kReload, kCurrent, kMost = 0xFFFFFF, kOnCpuClock = 5 };
  volatile uint32_t* const timer = (volatile uint32_t*)0xE000E010;
  timer[kReload] = kMost;
  timer[kControl] = kOnCpuClock;
  const uint32_t start = timer[kCurrent];
  run();
  return (start - timer[kCurrent]) & kMost;
}

int main(void) {
  input = calloc(1 << 20, 1);
  output = malloc(1 << 20);
  arena = malloc(8 << 20);
  const struct {
    const char* name;
    const char* (*run)(void);
  } models[] = {{"spotter", Spotter},
                {"keyword", Keyword},
                {"lean_keyword", LeanKeyword},
                {"variety", Variety}};
  int failed = 0;
  for (size_t i = 0; i < sizeof(models) / sizeof(models[0]); ++i) {
    const int stack = StackOf(models[i].run);
    printf("%s: %d bytes of stack\n", models[i].name, stack);
    failed |= stack > kMostStack;
  }
  const double instructions =
      2e6 * TicksOf(Spotter) / TicksOf(TwoMillionInstructions);
  printf("spotter: %.0f instructions, or %.2f for each multiply-add\n",
         instructions, instructions / kSpotterProducts);
  return failed || !(instructions > 0 && instructions <= 3 * kSpotterProducts);
}

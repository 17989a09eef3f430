// Firmware that names the word in a second of sound. It has no heap.

#include <stdio.h>

#include "examples/keyword_spotter/spotter.h"

enum { kFeatures = 49 * 10, kWords = 12 };

static const char* const kNames[kWords] = {"down", "go",  "left",    "no",
                                           "off",  "on",  "right",   "stop",
                                           "up",   "yes", "silence", "unknown"};

static char arena[EXAMPLES_KEYWORD_SPOTTER_SPOTTER_ARENA_BYTES];
static float features[kFeatures];

int main(void) {
  // A real program has the cepstral coefficients of its microphone here.
  for (int i = 0; i < kFeatures; ++i) features[i] = (float)(i % 7 - 3) / 2;

  float scores[kWords];
  const char* const error =
      examples_keyword_spotter_spotter_run(features, scores, arena);
  int best = 0;
  for (int i = 1; i < kWords && !error; ++i) {
    if (scores[i] > scores[best]) best = i;
  }
  puts(error ? error : kNames[best]);
  return error != NULL;
}

// A program that has only the shared library runs a model on two threads.

#include <stdio.h>

#include "runtime/whittle_c.h"

const WhittleRuntime* whittle_runtime_tests_devices_threaded(void);

enum { kElements = 3 * 8 * 8, kScores = 3 };

static WhittleValue* Run(WhittleModel* model, int thread_count) {
  float pixels[kElements];
  for (int i = 0; i < kElements; ++i) pixels[i] = (float)(i % 11) / 10;
  const int64_t shape[] = {1, 3, 8, 8};
  WhittleValue* image = whittle_tensor(kWhittleFloat32, pixels, shape, 4);
  WhittleThreads* threads = whittle_threads_new(thread_count);
  WhittleContext* context = whittle_context_new(model, NULL, 0, threads, NULL);
  WhittleValue* scores =
      whittle_context_run(context, "forward", &image, 1, NULL);
  whittle_context_free(context);
  whittle_threads_free(threads);
  whittle_value_free(image);
  return scores;
}

int main(void) {
  const char* error = NULL;
  WhittleModel* model =
      whittle_model_load(whittle_runtime_tests_devices_threaded(),
                         "tests/devices/variety_optimized.ptl", NULL, &error);
  if (model == NULL) return puts(error), 1;
  WhittleValue* alone = Run(model, 1);
  WhittleValue* shared = Run(model, 2);
  int failed = whittle_value_element_count(alone) != kScores ||
               whittle_value_element_count(shared) != kScores;
  for (int i = 0; i < kScores && !failed; ++i) {
    failed = ((const float*)whittle_value_data(alone))[i] !=
             ((const float*)whittle_value_data(shared))[i];
  }
  whittle_value_free(alone);
  whittle_value_free(shared);
  whittle_model_free(model);
  return failed;
}

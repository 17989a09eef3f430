// The C API, from C. Usage: c_api_test SIMPLE_PTL

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "app/pruned_runtime.h"

#define CHECK(condition)                                    \
  if (!(condition)) {                                       \
    fprintf(stderr, "line %d: %s\n", __LINE__, #condition); \
    exit(1);                                                \
  }

static void CheckError(const char* error, int code, const char* part) {
  CHECK(whittle_error_code(error) == code && strstr(error, part) != NULL);
  whittle_error_free(error);
}

static void TestValues(void) {
  WhittleValue* items[] = {whittle_string("a"), whittle_int(3),
                           whittle_string("b"), whittle_float(0.5)};
  WhittleValue* dict = whittle_container(kWhittleKindDict, items, 4);
  CHECK(whittle_container(kWhittleKindDict, items, 3) == NULL);
  CHECK(whittle_container(-1, items, 4) == NULL);
  for (int i = 0; i < 4; ++i) whittle_value_free(items[i]);
  CHECK(whittle_value_kind(dict) == kWhittleKindDict &&
        whittle_value_size(dict) == 2);
  WhittleValue* parts[] = {
      whittle_value_key(dict, 1), whittle_value_item(dict, 0),
      whittle_value_item(dict, 1), whittle_bool(true), whittle_none()};
  whittle_value_free(dict);
  CHECK(strcmp(whittle_value_as_string(parts[0]), "b") == 0);
  CHECK(whittle_value_as_int(parts[1]) == 3 &&
        whittle_value_as_float(parts[2]) == 0.5);
  CHECK(whittle_value_as_bool(parts[3]) && parts[4] != NULL &&
        whittle_value_kind(parts[4]) == kWhittleKindNone);
  for (int i = 0; i < 5; ++i) whittle_value_free(parts[i]);

  const int64_t negative = -1;
  CHECK(whittle_tensor(kWhittleFloat32, "", &negative, 1) == NULL);
  CHECK(whittle_tensor(256 + kWhittleUInt8, "", NULL, 0) == NULL);
  CHECK(whittle_tensor(kWhittleUInt8, "", NULL, 1) == NULL);
  CHECK(whittle_value_data(NULL) == NULL && whittle_value_size(NULL) == 0);
}

static void CheckAnswer(WhittleValue* result, const char* error,
                        float expected) {
  CHECK(result != NULL && error == NULL);
  CHECK(whittle_value_dtype(result) == kWhittleFloat32 &&
        whittle_value_element_count(result) == 1);
  CHECK(whittle_value_rank(result) == 1 && whittle_value_shape(result)[0] == 1);
  CHECK(*(const float*)whittle_value_data(result) == expected);
  whittle_value_free(result);
}

static void TestRunning(WhittleModel* model) {
  const float three = 3;
  const int64_t one = 1;
  const char* error = "stale";
  WhittleValue* input = whittle_tensor(kWhittleFloat32, &three, &one, 1);
  WhittleValue* result = whittle_model_run(model, "forward", &input, 1, &error);
  CheckAnswer(result, error, 42);

  static char arena[4096];
  WhittleContext* context =
      whittle_context_new(model, arena, sizeof(arena), NULL, NULL);
  CHECK(whittle_value_mutable_data(input) == whittle_value_data(input));
  result = whittle_context_run(context, "forward", &input, 1, &error);
  CheckAnswer(result, error, 42);
  CHECK(whittle_context_arena_bytes(context) > 0);
  whittle_context_free(context);

  WhittleValue* unmade = NULL;
  CHECK(whittle_model_run(model, "forward", &unmade, 1, &error) == NULL);
  CheckError(error, kWhittleErrorInvalidArgument, "input 0 could not be made");
  CHECK(whittle_model_run(model, "backward", &input, 1, &error) == NULL);
  CheckError(error, kWhittleErrorInvalidArgument, "backward");
  CHECK(whittle_model_run(NULL, "forward", &input, 1, &error) == NULL);
  CheckError(error, kWhittleErrorInvalidArgument, "not loaded");
  CHECK(whittle_model_extra_file(model, "labels.txt", &error) == NULL);
  CheckError(error, kWhittleErrorInvalidArgument, "no extra file labels.txt");
  whittle_value_free(input);
  whittle_model_free(model);
}

int main(int argc, char** argv) {
  const WhittleRuntime* runtime = whittle_runtime_app_pruned_runtime();
  const char* path = argv[argc - 1];
  TestValues();
  TestRunning(whittle_model_load(runtime, path, NULL, NULL));

  static char bytes[1 << 16];
  FILE* file = fopen(path, "rb");
  CHECK(file != NULL);
  const size_t size = fread(bytes, 1, sizeof(bytes), file);
  fclose(file);
  WhittleLimits limits = {0, 0, 0};
  TestRunning(whittle_model_load_buffer(runtime, bytes, size, &limits, NULL));

  const char* error = NULL;
  limits.memory = 1;
  CHECK(whittle_model_load_buffer(runtime, bytes, size, &limits, &error) ==
        NULL);
  CheckError(error, kWhittleErrorLimitReached, "memory");
  CHECK(whittle_model_load(runtime, "/absent.ptl", NULL, &error) == NULL);
  CheckError(error, kWhittleErrorIo, "absent.ptl");
  CHECK(whittle_model_load(NULL, path, NULL, &error) == NULL);
  CheckError(error, kWhittleErrorInvalidArgument, "runtime");
  return 0;
}

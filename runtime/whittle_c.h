// Whittle's C API, for JNI, Swift and other languages. This header is C99, and
// each function does what its namesake in runtime/whittle.h does.
//
// What a function returns by a pointer that is not const, the caller frees. A
// function that fails returns NULL, and if `error` is not NULL, stores there a
// text for whittle_error_free; on success it stores NULL. Any handle may be
// NULL: a run then fails, an accessor gives 0, and freeing does nothing.

#ifndef WHITTLE_RUNTIME_WHITTLE_C_H_
#define WHITTLE_RUNTIME_WHITTLE_C_H_

#include <stdbool.h>  // NOLINT(modernize-deprecated-headers)
#include <stddef.h>   // NOLINT(modernize-deprecated-headers)
#include <stdint.h>   // NOLINT(modernize-deprecated-headers)

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

// The header of the target //app:rt declares whittle_runtime_app_rt().
typedef struct WhittleRuntime WhittleRuntime;
typedef struct WhittleModel WhittleModel;
typedef struct WhittleContext WhittleContext;
typedef struct WhittleThreads WhittleThreads;
typedef struct WhittleValue WhittleValue;

enum WhittleDType {
  kWhittleUInt8 = 0,
  kWhittleInt8 = 1,
  kWhittleInt16 = 2,
  kWhittleInt32 = 3,
  kWhittleInt64 = 4,
  kWhittleFloat16 = 5,
  kWhittleFloat32 = 6,
  kWhittleFloat64 = 7,
  kWhittleBool = 11,
  kWhittleBFloat16 = 15
};

enum WhittleKind {
  kWhittleKindNone,
  kWhittleKindBool,
  kWhittleKindInt,
  kWhittleKindFloat,
  kWhittleKindString,
  kWhittleKindTensor,
  kWhittleKindList,
  kWhittleKindTuple,
  kWhittleKindDict,
  kWhittleKindOther
};

// runtime/base/error_code.h says what each means. A later release may add more.
enum WhittleErrorCode {
  kWhittleOk = 0,
  kWhittleErrorInvalidArgument = 1,
  kWhittleErrorInvalidFile = 2,
  kWhittleErrorUnsupported = 3,
  kWhittleErrorNotInRuntime = 4,
  kWhittleErrorOutOfMemory = 5,
  kWhittleErrorLimitReached = 6,
  kWhittleErrorModelRaised = 7,
  kWhittleErrorOperatorFailed = 8,
  kWhittleErrorIo = 9
};

// As in runtime/core/limits.h. A 0 stands for the default.
typedef struct WhittleLimits {
  int64_t memory;
  int64_t steps;
  int nesting;
} WhittleLimits;

// The WhittleErrorCode of an error that a function here has stored, and not of
// a copy of its text. NULL gives kWhittleOk.
int whittle_error_code(const char* error);
void whittle_error_free(const char* error);

// `limits` may be NULL. The file must not change while the model is in use, and
// the buffer must outlive the model and the values that it returns.
WhittleModel* whittle_model_load(const WhittleRuntime* runtime,
                                 const char* path, const WhittleLimits* limits,
                                 const char** error);
WhittleModel* whittle_model_load_buffer(const WhittleRuntime* runtime,
                                        const void* buffer, size_t size,
                                        const WhittleLimits* limits,
                                        const char** error);
void whittle_model_free(WhittleModel* model);

// One thread at a time may call it. The inputs remain the caller's.
WhittleValue* whittle_model_run(WhittleModel* model, const char* method,
                                WhittleValue* const* inputs, size_t count,
                                const char** error);
// Gives the model the attributes that are in the file again. After an error it
// returns false, and nothing has changed.
bool whittle_model_reset(WhittleModel* model, const char** error);
// One of the _extra_files that the model was saved with, as a uint8 tensor.
WhittleValue* whittle_model_extra_file(const WhittleModel* model,
                                       const char* name, const char** error);

// One thread's use of a model. `arena` and `threads` may be NULL, and otherwise
// must outlive the context.
WhittleContext* whittle_context_new(const WhittleModel* model, void* arena,
                                    size_t arena_bytes, WhittleThreads* threads,
                                    const char** error);
void whittle_context_free(WhittleContext* context);
WhittleValue* whittle_context_run(WhittleContext* context, const char* method,
                                  WhittleValue* const* inputs, size_t count,
                                  const char** error);
bool whittle_context_reset(WhittleContext* context, const char** error);
size_t whittle_context_arena_bytes(const WhittleContext* context);

// These two are in @whittle//runtime:threads. `count` includes the calling
// thread.
WhittleThreads* whittle_threads_new(int count);
void whittle_threads_free(WhittleThreads* threads);

// On bare metal, all of the runtime's memory comes from these. Define both, or
// they call malloc and free. A block must be aligned to 8 bytes, and NULL says
// that there is none. They are not used where there is an operating system.
void* whittle_allocate(size_t bytes);
void whittle_deallocate(void* block);

// These return NULL for a bad shape or dtype, or for lack of memory.
WhittleValue* whittle_none(void);
WhittleValue* whittle_bool(bool flag);
WhittleValue* whittle_int(int64_t number);
WhittleValue* whittle_float(double number);
WhittleValue* whittle_string(const char* text);
// Copies the elements, which are in row-major order.
WhittleValue* whittle_tensor(int dtype, const void* elements,
                             const int64_t* shape, int rank);
// A list, a tuple, or a dict from keys and values in turn. The items remain the
// caller's.
WhittleValue* whittle_container(int kind, WhittleValue* const* items,
                                size_t count);
void whittle_value_free(WhittleValue* value);

// What these point to lives as long as the value.
int whittle_value_kind(const WhittleValue* value);
bool whittle_value_as_bool(const WhittleValue* value);
int64_t whittle_value_as_int(const WhittleValue* value);
double whittle_value_as_float(const WhittleValue* value);
const char* whittle_value_as_string(const WhittleValue* value);

int whittle_value_dtype(const WhittleValue* value);
int whittle_value_rank(const WhittleValue* value);
const int64_t* whittle_value_shape(const WhittleValue* value);
int64_t whittle_value_element_count(const WhittleValue* value);
const void* whittle_value_data(const WhittleValue* value);
// For filling an input again. Not to be freed.
void* whittle_value_mutable_data(WhittleValue* value);

// A list, a tuple or a dict, whose items are its values in order.
int64_t whittle_value_size(const WhittleValue* value);
WhittleValue* whittle_value_item(const WhittleValue* value, int64_t index);
WhittleValue* whittle_value_key(const WhittleValue* value, int64_t index);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif  // WHITTLE_RUNTIME_WHITTLE_C_H_

// One source, so that a shared library that asks for one function has them all.

#include <cstring>
#include <new>
#include <utility>

#include "runtime/access.h"
#include "runtime/base/dtype_set.h"
#include "runtime/core/vector.h"
#include "runtime/platform/memory.h"
#include "runtime/whittle.h"
#include "runtime/whittle_c.h"

struct WhittleModel {
  whittle::Model inner;
};
struct WhittleContext {
  whittle::Context inner;
};
struct WhittleValue {
  whittle::Value inner;
};

namespace {

using whittle::ErrorCode;
using whittle::Value;
using whittle::internal::Access;

static_assert(kWhittleKindOther == static_cast<int>(Value::Kind::kOther));
static_assert(kWhittleErrorIo == static_cast<int>(ErrorCode::kIo));

constexpr char kOutOfMemory[] = "out of memory";

std::nullptr_t OutOfMemory(const char** error) {
  if (error != nullptr) *error = kOutOfMemory;
  return nullptr;
}

// An error is its text, a NUL, and its code.
std::nullptr_t Fail(ErrorCode code, const char* text, const char** error) {
  if (error == nullptr) return nullptr;
  const size_t size = std::strlen(text) + 1;
  auto* const copy = static_cast<char*>(whittle::platform::Allocate(size + 1));
  if (copy == nullptr) return OutOfMemory(error);
  std::memcpy(copy, text, size);
  copy[size] = static_cast<char>(code);
  *error = copy;
  return nullptr;
}

template <typename Handle, typename T>
Handle* New(T&& inner) {
  void* const memory = whittle::platform::Allocate(sizeof(Handle));
  return memory != nullptr ? new (memory) Handle{std::forward<T>(inner)}
                           : nullptr;
}

template <typename Handle, typename T>
Handle* New(whittle::Result<T> result, const char** error) {
  if (!result.ok()) return Fail(result.code(), result.error(), error);
  auto* const handle = New<Handle>(std::move(*result));
  if (handle == nullptr) return OutOfMemory(error);
  if (error != nullptr) *error = nullptr;
  return handle;
}

template <typename Handle>
void Delete(Handle* handle) {
  if (handle != nullptr) handle->~Handle();
  whittle::platform::Deallocate(handle);
}

WhittleValue* NewValue(const Value& value) {
  return Access::Failed(value) ? nullptr : New<WhittleValue>(value);
}

Value ValueOf(const WhittleValue* handle) {
  return handle != nullptr ? handle->inner : Access::Wrap({}, /*failed=*/true);
}

// Returns false for lack of memory.
bool Gather(WhittleValue* const* handles, size_t count,
            whittle::core::Vector<Value>& values) {
  if (count > INT32_MAX ||
      values.Extend(static_cast<int64_t>(count)) == nullptr)
    return false;
  for (int64_t i = 0; i < values.size(); ++i)
    values[i] = ValueOf(handles != nullptr ? handles[i] : nullptr);
  return true;
}

WhittleValue* Run(whittle::Context* context, const char* method,
                  WhittleValue* const* inputs, size_t count,
                  const char** error) {
  whittle::core::Vector<Value> values;
  if (!Gather(inputs, count, values)) return OutOfMemory(error);
  whittle::Context empty;
  return New<WhittleValue>((context != nullptr ? *context : empty)
                               .Run(method, values.begin(), count),
                           error);
}

bool Reset(whittle::Context* context, const char** error) {
  whittle::Context empty;
  const whittle::Result<Value> result =
      (context != nullptr ? *context : empty).Reset();
  if (error != nullptr) *error = nullptr;
  if (!result.ok()) Fail(result.code(), result.error(), error);
  return result.ok();
}

template <typename... Source>
WhittleModel* Load(const WhittleRuntime* runtime, const WhittleLimits* given,
                   const char** error, Source... source) {
  if (runtime == nullptr) {
    return Fail(ErrorCode::kInvalidArgument,
                "the runtime is NULL; pass whittle_runtime_NAME()", error);
  }
  whittle::Limits limits;
  if (given != nullptr) {
    if (given->memory != 0) limits.memory = given->memory;
    if (given->steps != 0) limits.steps = given->steps;
    if (given->nesting != 0) limits.nesting = given->nesting;
  }
  return New<WhittleModel>(
      whittle::Model::Load(*reinterpret_cast<const whittle::Runtime*>(runtime),
                           source..., limits),
      error);
}

}  // namespace

int whittle_error_code(const char* error) {
  if (error == nullptr) return kWhittleOk;
  if (error == kOutOfMemory) return kWhittleErrorOutOfMemory;
  return error[std::strlen(error) + 1];
}

void whittle_error_free(const char* error) {
  if (error != kOutOfMemory)
    whittle::platform::Deallocate(const_cast<char*>(error));
}

WhittleModel* whittle_model_load(const WhittleRuntime* runtime,
                                 const char* path, const WhittleLimits* limits,
                                 const char** error) {
  return Load(runtime, limits, error, path);
}

WhittleModel* whittle_model_load_buffer(const WhittleRuntime* runtime,
                                        const void* buffer, size_t size,
                                        const WhittleLimits* limits,
                                        const char** error) {
  return Load(runtime, limits, error, buffer, size);
}

void whittle_model_free(WhittleModel* model) { Delete(model); }

WhittleValue* whittle_model_run(WhittleModel* model, const char* method,
                                WhittleValue* const* inputs, size_t count,
                                const char** error) {
  return Run(model != nullptr ? &Access::ContextOf(model->inner) : nullptr,
             method, inputs, count, error);
}

bool whittle_model_reset(WhittleModel* model, const char** error) {
  return Reset(model != nullptr ? &Access::ContextOf(model->inner) : nullptr,
               error);
}

WhittleValue* whittle_model_extra_file(const WhittleModel* model,
                                       const char* name, const char** error) {
  const whittle::Model empty;
  return New<WhittleValue>(
      (model != nullptr ? model->inner : empty).ExtraFile(name), error);
}

WhittleContext* whittle_context_new(const WhittleModel* model, void* arena,
                                    size_t arena_bytes, WhittleThreads* threads,
                                    const char** error) {
  const whittle::Model empty;
  return New<WhittleContext>(
      (model != nullptr ? model->inner : empty)
          .NewContext({arena, arena_bytes,
                       reinterpret_cast<whittle::ThreadPool*>(threads)}),
      error);
}

void whittle_context_free(WhittleContext* context) { Delete(context); }

WhittleValue* whittle_context_run(WhittleContext* context, const char* method,
                                  WhittleValue* const* inputs, size_t count,
                                  const char** error) {
  return Run(context != nullptr ? &context->inner : nullptr, method, inputs,
             count, error);
}

bool whittle_context_reset(WhittleContext* context, const char** error) {
  return Reset(context != nullptr ? &context->inner : nullptr, error);
}

size_t whittle_context_arena_bytes(const WhittleContext* context) {
  return context != nullptr ? context->inner.arena_bytes() : 0;
}

WhittleValue* whittle_none() { return NewValue({}); }
WhittleValue* whittle_bool(bool flag) { return NewValue(flag); }
WhittleValue* whittle_int(int64_t number) { return NewValue(number); }
WhittleValue* whittle_float(double number) { return NewValue(number); }
WhittleValue* whittle_string(const char* text) { return NewValue(text); }

WhittleValue* whittle_tensor(int dtype, const void* elements,
                             const int64_t* shape, int rank) {
  if (!whittle::IsDTypeNumber(dtype) || (shape == nullptr && rank > 0))
    return nullptr;
  return NewValue(
      Value::Tensor(static_cast<whittle::DType>(dtype), elements, shape, rank));
}

WhittleValue* whittle_container(int kind, WhittleValue* const* items,
                                size_t count) {
  whittle::core::Vector<Value> values;
  if (!Gather(items, count, values)) return nullptr;
  return NewValue(
      Value::Container(static_cast<Value::Kind>(kind), values.begin(), count));
}

void whittle_value_free(WhittleValue* value) { Delete(value); }

int whittle_value_kind(const WhittleValue* value) {
  return static_cast<int>(ValueOf(value).kind());
}
bool whittle_value_as_bool(const WhittleValue* value) {
  return ValueOf(value).as_bool();
}
int64_t whittle_value_as_int(const WhittleValue* value) {
  return ValueOf(value).as_int();
}
double whittle_value_as_float(const WhittleValue* value) {
  return ValueOf(value).as_float();
}
const char* whittle_value_as_string(const WhittleValue* value) {
  return ValueOf(value).as_string();
}

int whittle_value_dtype(const WhittleValue* value) {
  return static_cast<int>(ValueOf(value).dtype());
}
int whittle_value_rank(const WhittleValue* value) {
  return ValueOf(value).rank();
}
const int64_t* whittle_value_shape(const WhittleValue* value) {
  return ValueOf(value).shape();
}
int64_t whittle_value_element_count(const WhittleValue* value) {
  return ValueOf(value).element_count();
}
const void* whittle_value_data(const WhittleValue* value) {
  return ValueOf(value).raw_data();
}
void* whittle_value_mutable_data(WhittleValue* value) {
  return ValueOf(value).mutable_raw_data();
}

int64_t whittle_value_size(const WhittleValue* value) {
  return ValueOf(value).size();
}
WhittleValue* whittle_value_item(const WhittleValue* value, int64_t index) {
  return NewValue(ValueOf(value)[index]);
}
WhittleValue* whittle_value_key(const WhittleValue* value, int64_t index) {
  return NewValue(ValueOf(value).key(index));
}

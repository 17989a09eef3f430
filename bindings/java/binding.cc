// The native methods of dev.whittle.Native. WHITTLE_JNI_RUNTIME names the C
// function that gives the pruned runtime.

#include <jni.h>

#include <cstdint>
#include <cstring>

#include "runtime/whittle_c.h"

extern "C" const WhittleRuntime* WHITTLE_JNI_RUNTIME();

namespace {

constexpr int kMostDimensions = 8;

template <typename T>
T* Pointer(jlong handle) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<T*>(static_cast<uintptr_t>(handle));
}
WhittleValue* ValueOf(jlong handle) { return Pointer<WhittleValue>(handle); }

jlong HandleOf(const void* pointer) {
  return static_cast<jlong>(reinterpret_cast<uintptr_t>(pointer));
}

// Null, with an exception pending, for lack of memory.
jbyteArray BytesOf(JNIEnv* env, const char* text) {
  const auto size = static_cast<jsize>(std::strlen(text));
  jbyteArray bytes = env->NewByteArray(size);
  if (bytes != nullptr)
    env->SetByteArrayRegion(bytes, 0, size,
                            reinterpret_cast<const jbyte*>(text));
  return bytes;
}

// Throws the error that a function of the C API stores in it. Declare it before
// the arrays, so that they are released first.
class Thrower {
 public:
  explicit Thrower(JNIEnv* env) : env_(env) {}
  Thrower(const Thrower&) = delete;
  Thrower& operator=(const Thrower&) = delete;
  ~Thrower() {
    if (error_ != nullptr) Throw();
    whittle_error_free(error_);
  }

  const char** slot() { return &error_; }

 private:
  // A step that fails leaves its own exception.
  void Throw() const {
    jclass type = env_->FindClass("dev/whittle/WhittleException");
    if (type == nullptr) return;
    jmethodID make = env_->GetMethodID(type, "<init>", "(I[B)V");
    if (make == nullptr) return;
    jbyteArray text = BytesOf(env_, error_);
    if (text == nullptr) return;
    jobject made =
        env_->NewObject(type, make, whittle_error_code(error_), text);
    if (env_->ExceptionCheck() == JNI_FALSE)
      env_->Throw(static_cast<jthrowable>(made));
  }

  JNIEnv* const env_;
  const char* error_ = nullptr;
};

// Bytes that end in a 0.
class Text {
 public:
  Text(JNIEnv* env, jbyteArray array)
      : env_(env),
        array_(array),
        bytes_(env->GetByteArrayElements(array, nullptr)) {}
  Text(const Text&) = delete;
  Text& operator=(const Text&) = delete;
  ~Text() {
    if (ok()) env_->ReleaseByteArrayElements(array_, bytes_, JNI_ABORT);
  }

  bool ok() const { return bytes_ != nullptr; }  // Or an exception is pending.
  const char* get() const { return reinterpret_cast<const char*>(bytes_); }

 private:
  JNIEnv* const env_;
  jbyteArray array_;
  jbyte* const bytes_;
};

// An array that Java made for one call. Its handles become pointers in place.
class Values {
 public:
  Values(JNIEnv* env, jlongArray array)
      : env_(env),
        array_(array),
        size_(env->GetArrayLength(array)),
        handles_(env->GetLongArrayElements(array, nullptr)) {
    for (size_t i = 0; handles_ != nullptr && i < size_; ++i) {
      const auto address = static_cast<uintptr_t>(handles_[i]);
      std::memcpy(reinterpret_cast<char*>(handles_) + i * sizeof(address),
                  &address, sizeof(address));
    }
  }
  Values(const Values&) = delete;
  Values& operator=(const Values&) = delete;
  ~Values() {
    if (handles_ != nullptr)
      env_->ReleaseLongArrayElements(array_, handles_, JNI_ABORT);
  }

  bool ok() const { return handles_ != nullptr || size_ == 0; }
  WhittleValue* const* get() const {
    return reinterpret_cast<WhittleValue* const*>(handles_);
  }
  size_t size() const { return size_; }

 private:
  JNIEnv* const env_;
  jlongArray array_;
  const size_t size_;
  jlong* const handles_;
};

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a type and names.
#define WHITTLE_NATIVE(Result, name, ...)                             \
  extern "C" JNIEXPORT Result JNICALL Java_dev_whittle_Native_##name( \
      [[maybe_unused]] JNIEnv* env, jclass __VA_OPT__(, ) __VA_ARGS__)
// NOLINTEND(bugprone-macro-parentheses)

WHITTLE_NATIVE(jlong, loadFile, jbyteArray path) {
  Thrower error(env);
  const Text text(env, path);
  if (!text.ok()) return 0;
  return HandleOf(whittle_model_load(WHITTLE_JNI_RUNTIME(), text.get(), nullptr,
                                     error.slot()));
}

WHITTLE_NATIVE(jlong, loadBuffer, jobject bytes) {
  Thrower error(env);
  return HandleOf(whittle_model_load_buffer(
      WHITTLE_JNI_RUNTIME(), env->GetDirectBufferAddress(bytes),
      static_cast<size_t>(env->GetDirectBufferCapacity(bytes)), nullptr,
      error.slot()));
}

WHITTLE_NATIVE(jlong, newContext, jlong model, jlong threads) {
  Thrower error(env);
  return HandleOf(whittle_context_new(Pointer<WhittleModel>(model), nullptr, 0,
                                      Pointer<WhittleThreads>(threads),
                                      error.slot()));
}

WHITTLE_NATIVE(jlong, run, jlong context, jbyteArray method,
               jlongArray inputs) {
  Thrower error(env);
  const Text name(env, method);
  if (!name.ok()) return 0;
  const Values values(env, inputs);
  if (!values.ok()) return 0;
  return HandleOf(whittle_context_run(Pointer<WhittleContext>(context),
                                      name.get(), values.get(), values.size(),
                                      error.slot()));
}

WHITTLE_NATIVE(void, reset, jlong context) {
  Thrower error(env);
  whittle_context_reset(Pointer<WhittleContext>(context), error.slot());
}

WHITTLE_NATIVE(jlong, extraFile, jlong model, jbyteArray name) {
  Thrower error(env);
  const Text text(env, name);
  if (!text.ok()) return 0;
  return HandleOf(whittle_model_extra_file(Pointer<WhittleModel>(model),
                                           text.get(), error.slot()));
}

WHITTLE_NATIVE(jlong, newThreads, jint count) {
  return HandleOf(whittle_threads_new(count));
}

WHITTLE_NATIVE(void, freeModel, jlong model, jlong context, jlong threads) {
  whittle_context_free(Pointer<WhittleContext>(context));
  whittle_threads_free(Pointer<WhittleThreads>(threads));
  whittle_model_free(Pointer<WhittleModel>(model));
}

WHITTLE_NATIVE(jlong, none) { return HandleOf(whittle_none()); }
WHITTLE_NATIVE(jlong, bool, jboolean flag) {
  return HandleOf(whittle_bool(flag != JNI_FALSE));
}
WHITTLE_NATIVE(jlong, integer, jlong number) {
  return HandleOf(whittle_int(number));
}
WHITTLE_NATIVE(jlong, real, jdouble number) {
  return HandleOf(whittle_float(number));
}
WHITTLE_NATIVE(jlong, string, jbyteArray bytes) {
  const Text text(env, bytes);
  return text.ok() ? HandleOf(whittle_string(text.get())) : 0;
}

WHITTLE_NATIVE(jlong, tensor, jint dtype, jobject elements, jlongArray shape) {
  const jsize rank = env->GetArrayLength(shape);
  if (rank > kMostDimensions) return 0;
  jlong given[kMostDimensions] = {};
  env->GetLongArrayRegion(shape, 0, rank, given);
  int64_t sizes[kMostDimensions];
  std::memcpy(sizes, given, sizeof(sizes));
  return HandleOf(whittle_tensor(dtype, env->GetDirectBufferAddress(elements),
                                 sizes, rank));
}

WHITTLE_NATIVE(jlong, container, jint kind, jlongArray items) {
  const Values values(env, items);
  if (!values.ok()) return 0;
  return HandleOf(whittle_container(kind, values.get(), values.size()));
}

WHITTLE_NATIVE(jlong, item, jlong value, jlong index) {
  return HandleOf(whittle_value_item(ValueOf(value), index));
}
WHITTLE_NATIVE(jlong, key, jlong value, jlong index) {
  return HandleOf(whittle_value_key(ValueOf(value), index));
}
WHITTLE_NATIVE(void, freeValue, jlong value) {
  whittle_value_free(ValueOf(value));
}
WHITTLE_NATIVE(jint, kind, jlong value) {
  return whittle_value_kind(ValueOf(value));
}
WHITTLE_NATIVE(jboolean, asBool, jlong value) {
  return whittle_value_as_bool(ValueOf(value)) ? JNI_TRUE : JNI_FALSE;
}
WHITTLE_NATIVE(jlong, asInteger, jlong value) {
  return whittle_value_as_int(ValueOf(value));
}
WHITTLE_NATIVE(jdouble, asReal, jlong value) {
  return whittle_value_as_float(ValueOf(value));
}
WHITTLE_NATIVE(jbyteArray, asString, jlong value) {
  return BytesOf(env, whittle_value_as_string(ValueOf(value)));
}
WHITTLE_NATIVE(jint, dtype, jlong value) {
  return whittle_value_dtype(ValueOf(value));
}
WHITTLE_NATIVE(jlong, size, jlong value) {
  return whittle_value_size(ValueOf(value));
}

WHITTLE_NATIVE(jlongArray, shape, jlong value) {
  const jsize rank = whittle_value_rank(ValueOf(value));
  jlong sizes[kMostDimensions] = {};
  for (jsize dim = 0; dim < rank; ++dim)
    sizes[dim] = whittle_value_shape(ValueOf(value))[dim];
  jlongArray shape = env->NewLongArray(rank);
  if (shape != nullptr) env->SetLongArrayRegion(shape, 0, rank, sizes);
  return shape;
}

WHITTLE_NATIVE(jobject, elements, jlong value, jlong bytes, jboolean writable) {
  void* const data =
      writable != JNI_FALSE
          ? whittle_value_mutable_data(ValueOf(value))
          : const_cast<void*>(whittle_value_data(ValueOf(value)));
  return data != nullptr ? env->NewDirectByteBuffer(data, bytes) : nullptr;
}

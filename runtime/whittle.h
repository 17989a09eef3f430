// Whittle's C++ API. This header is C++11, and needs no exceptions or RTTI.
//
//   auto model = whittle::Model::Load(whittle::runtimes::app_rt(), "net.ptl");
//   if (!model.ok()) return puts(model.error());
//   auto scores = model->Forward({whittle::Value::Tensor(pixels, {1, 64})});
//   if (!scores.ok()) return puts(scores.error());
//   float first = scores->data<float>()[0];

#ifndef WHITTLE_RUNTIME_WHITTLE_H_
#define WHITTLE_RUNTIME_WHITTLE_H_

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <type_traits>
#include <utility>

#include "runtime/base/dtype.h"
#include "runtime/base/error_code.h"
#include "runtime/base/thread_pool.h"
#include "runtime/core/limits.h"

#pragma GCC visibility push(default)

namespace whittle {

// The operators that a pruned_runtime target holds. The target //app:rt has the
// header "app/rt.h", which declares whittle::runtimes::app_rt().
struct Runtime;

namespace internal {

struct Access;

// Owns the text of an error, which is null for a success.
class Message {
 public:
  Message() = default;
  Message(Message&& other) noexcept : text_(other.text_), code_(other.code_) {
    other.text_ = nullptr;
    other.code_ = ErrorCode::kOk;
  }
  Message& operator=(Message&& other) noexcept {
    std::swap(text_, other.text_);
    std::swap(code_, other.code_);
    return *this;
  }
  ~Message();

  const char* text() const { return text_; }
  ErrorCode code() const { return code_; }

 private:
  friend struct Access;
  const char* text_ = nullptr;
  ErrorCode code_ = ErrorCode::kOk;
};

constexpr DType DTypeOf(const bool*) { return DType::kBool; }
constexpr DType DTypeOf(const uint8_t*) { return DType::kUInt8; }
constexpr DType DTypeOf(const int8_t*) { return DType::kInt8; }
constexpr DType DTypeOf(const int16_t*) { return DType::kInt16; }
constexpr DType DTypeOf(const int32_t*) { return DType::kInt32; }
constexpr DType DTypeOf(const int64_t*) { return DType::kInt64; }
constexpr DType DTypeOf(const float*) { return DType::kFloat32; }
constexpr DType DTypeOf(const double*) { return DType::kFloat64; }

}  // namespace internal

// A T, or an error that names the cause. After an error the T is empty, and
// still safe to use.
template <typename T>
class Result {
 public:
  bool ok() const { return message_.text() == nullptr; }
  // "" if it is ok. The text lives as long as the Result.
  const char* error() const { return ok() ? "" : message_.text(); }
  // For a program to branch on. The text is for people, and may change.
  ErrorCode code() const { return message_.code(); }

  T& operator*() { return value_; }
  const T& operator*() const { return value_; }
  T* operator->() { return &value_; }
  const T* operator->() const { return &value_; }

 private:
  friend struct internal::Access;
  Result() = default;

  T value_;
  internal::Message message_;
};

// An input or a result: None, a number, a string, a tensor, or a list, tuple or
// dict of values. Copies are cheap and share their contents. A value stays
// valid for as long as you hold it, even after its model is gone.
//
// An accessor for another kind gives 0, "", null or None. A value that could
// not be made, for lack of memory or a valid shape, makes Model::Run fail.
class Value {
 public:
  enum class Kind {
    kNone,
    kBool,
    kInt,
    kFloat,
    kString,
    kTensor,
    kList,
    kTuple,
    kDict,
    kOther
  };

  // NOLINTBEGIN(google-explicit-constructor): so that inputs read like
  // Python's.
  Value();
  Value(bool flag);
  Value(int number);
  Value(int64_t number);
  // On bare metal, int32_t may be long.
  // NOLINTBEGIN(google-runtime-int)
  template <class T,
            class = typename std::enable_if<std::is_same<T, long>::value>::type>
  Value(T number) : Value(int64_t{number}) {}
  // NOLINTEND(google-runtime-int)
  Value(double number);
  Value(const char* text);
  Value(const void*) = delete;
  // NOLINTEND(google-explicit-constructor)

  // Copies the elements, which are in row-major order.
  template <typename T>
  static Value Tensor(const T* elements, std::initializer_list<int64_t> shape) {
    return Tensor(internal::DTypeOf(elements), elements, shape.begin(),
                  static_cast<int>(shape.size()));
  }
  static Value Tensor(DType dtype, const void* elements, const int64_t* shape,
                      int rank);

  static Value List(std::initializer_list<Value> items) {
    return Container(Kind::kList, items.begin(), items.size());
  }
  static Value Tuple(std::initializer_list<Value> items) {
    return Container(Kind::kTuple, items.begin(), items.size());
  }
  // Keys and values in turn.
  static Value Dict(std::initializer_list<Value> items) {
    return Container(Kind::kDict, items.begin(), items.size());
  }
  // Any of those three, from an array.
  static Value Container(Kind kind, const Value* items, size_t count);

  Value(const Value& other);
  Value& operator=(const Value& other);
  ~Value();

  Kind kind() const;

  bool as_bool() const;
  int64_t as_int() const;
  double as_float() const;
  const char* as_string() const;

  // A tensor. Its elements are always dense and in row-major order.
  DType dtype() const;
  int rank() const;
  const int64_t* shape() const;
  int64_t element_count() const;
  const void* raw_data() const;
  // Null unless the tensor's dtype is T.
  template <typename T>
  const T* data() const {
    const T* const elements = static_cast<const T*>(raw_data());
    return dtype() == internal::DTypeOf(elements) ? elements : nullptr;
  }

  // For filling an input again without allocating. Copies of the value see the
  // change, as does a model that kept it. Null also for a model's weights.
  void* mutable_raw_data();
  template <typename T>
  T* mutable_data() {
    return data<T>() != nullptr ? static_cast<T*>(mutable_raw_data()) : nullptr;
  }

  // A list, a tuple or a dict, whose items are its values in order.
  int64_t size() const;
  Value operator[](int64_t index) const;
  Value key(int64_t index) const;
  Value Find(const Value& key) const;

 private:
  friend struct internal::Access;

  alignas(8) unsigned char state_[16];
  bool failed_ = false;
};

struct ContextOptions {
  // Memory for the tensors within a run, which must outlive the context. If it
  // is null, or too small, the context allocates what it lacks.
  void* arena = nullptr;
  size_t arena_bytes = 0;
  ThreadPool* threads = nullptr;  // Must outlive the context.
};

// One thread's use of a model: its planned memory, and its own copy of whatever
// the model writes to. Once three runs have had the same shapes and taken the
// same path, further ones allocate nothing, unless more results are held.
class Context {
 public:
  Context() = default;
  Context(Context&& other) noexcept : session_(other.session_) {
    other.session_ = nullptr;
  }
  Context& operator=(Context&& other) noexcept {
    std::swap(session_, other.session_);
    return *this;
  }
  ~Context();

  // Inputs that are left out take the method's defaults.
  Result<Value> Forward(std::initializer_list<Value> inputs) {
    return Run("forward", inputs);
  }
  Result<Value> Run(const char* method, std::initializer_list<Value> inputs) {
    return Run(method, inputs.begin(), inputs.size());
  }
  Result<Value> Run(const char* method, const Value* inputs, size_t count);

  // Gives the context the attributes that are in the file again, and keeps its
  // planned memory. The value is None. After an error, nothing has changed.
  Result<Value> Reset();

  // An arena of this size, at any address, is enough for a run like the last.
  size_t arena_bytes() const;

 private:
  friend struct internal::Access;

  void* session_ = nullptr;
};

// A loaded model, with one context of its own.
class Model {
 public:
  // Maps the file into memory, so it must not be changed while it is in use.
  static Result<Model> Load(const Runtime& runtime, const char* path,
                            const Limits& limits = {});
  // Uses the weights in place and never writes to them. The buffer may be at
  // any address, and must outlive the model and the values that it returns.
  static Result<Model> Load(const Runtime& runtime, const void* buffer,
                            size_t size, const Limits& limits = {});

  Model() = default;
  Model(Model&& other) noexcept
      : program_(other.program_), context_(std::move(other.context_)) {
    other.program_ = nullptr;
  }
  Model& operator=(Model&& other) noexcept {
    std::swap(program_, other.program_);
    std::swap(context_, other.context_);
    return *this;
  }
  ~Model();

  // These use the model's own context, so one thread at a time may call them.
  Result<Value> Forward(std::initializer_list<Value> inputs) {
    return context_.Forward(inputs);
  }
  Result<Value> Run(const char* method, std::initializer_list<Value> inputs) {
    return context_.Run(method, inputs);
  }
  Result<Value> Run(const char* method, const Value* inputs, size_t count) {
    return context_.Run(method, inputs, count);
  }
  Result<Value> Reset() { return context_.Reset(); }

  // Any thread may call it. The context starts from the attributes in the file,
  // shares the weights, and must not run after the model is gone.
  // It has the limits that the model was loaded with.
  Result<Context> NewContext(const ContextOptions& options = {}) const;

  // One of the _extra_files that the model was saved with, as a uint8 tensor.
  Result<Value> ExtraFile(const char* name) const;

 private:
  friend struct internal::Access;

  void* program_ = nullptr;
  Context context_;
};

}  // namespace whittle

#pragma GCC visibility pop

#endif  // WHITTLE_RUNTIME_WHITTLE_H_

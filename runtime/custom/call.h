// What a custom operator's Prepare and Run work with. It is public through
// runtime/custom_op.h.

#ifndef WHITTLE_RUNTIME_CUSTOM_CALL_H_
#define WHITTLE_RUNTIME_CUSTOM_CALL_H_

#include <cstdint>
#include <initializer_list>

#include "runtime/base/dtype.h"

namespace whittle {

// Each result has the dtype of the first tensor argument, unless the struct
// lists them all: `static constexpr DType kResults[] = {kSameDType, ...}`.
inline constexpr DType kSameDType = static_cast<DType>(0xFF);

// An argument, which has the type that the schema says. The members for other
// types are zero or empty. Its pointers are valid during Prepare.
struct CustomArgument {
  bool is_none;
  int64_t integer;  // An int, a bool or a Scalar.
  double real;      // A float or a Scalar.
  const char* text;
  int64_t list_size;
  // A tensor.
  DType dtype;
  int rank;
  const int64_t* shape;
  int64_t element_count;
};

// What Prepare works with. After a failure, Run is not called.
class CustomCall {
 public:
  // By position in the schema, with defaults filled in.
  virtual CustomArgument argument(int index) const = 0;
  // An item of an argument that is a list.
  virtual CustomArgument item(int index, int64_t item) const = 0;

  // Call it once for each result, in order. Its elements are uninitialised.
  virtual void AddOutput(const int64_t* shape, int rank) = 0;
  void AddOutput(std::initializer_list<int64_t> shape) {
    AddOutput(shape.begin(), static_cast<int>(shape.size()));
  }
  // Asks for uninitialised memory for Run, aligned for any type.
  virtual void SetScratch(int64_t bytes) = 0;

  // Fails the call unless the condition holds. Returns whether all is well.
  virtual bool Check(bool condition, const char* message) = 0;

 protected:
  ~CustomCall() = default;
};

// What Run works with. Tensors are dense and row-major, and no output overlaps
// another buffer.
class CustomBuffers {
 public:
  static constexpr int kMaxOutputs = 4;
  static constexpr int kMaxInputs = 8;  // Tensors come no later in a schema.

  explicit CustomBuffers(void* const* pointers) : pointers_(pointers) {}

  // By position in the schema. Null for None. Only the first tensor's dtype has
  // been checked; check those of the others in Prepare.
  template <typename T>
  const T* input(int index) const {
    return static_cast<const T*>(pointers_[kMaxOutputs + 1 + index]);
  }
  template <typename T>
  T* output(int index) const {
    return static_cast<T*>(pointers_[index]);
  }
  template <typename T>
  T* scratch() const {
    return static_cast<T*>(pointers_[kMaxOutputs]);
  }

 private:
  void* const* pointers_;
};

}  // namespace whittle

#endif  // WHITTLE_RUNTIME_CUSTOM_CALL_H_

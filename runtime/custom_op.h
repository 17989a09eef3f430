// Write an operator of your own, in the srcs of a custom_op_library.
// docs/custom-operators.md is the manual.
//
//   struct Scale {
//     static constexpr char kSchema[] = "my::scale(Tensor x, float by) ->
//     Tensor"; static constexpr whittle::DType kDTypes[] =
//     {whittle::DType::kFloat32};
//
//     void Prepare(whittle::CustomCall& call) {
//       const whittle::CustomArgument x = call.argument(0);
//       count = x.element_count;
//       by = call.argument(1).real;
//       call.AddOutput(x.shape, x.rank);
//     }
//
//     template <typename T>
//     void Run(whittle::CustomBuffers buffers) const {
//       for (int64_t i = 0; i < count; ++i)
//         buffers.output<T>(0)[i] = buffers.input<T>(0)[i] * by;
//     }
//
//     int64_t count;
//     double by;
//   };
//   WHITTLE_CUSTOM_OP(Scale)
//
// Prepare sees shapes and no elements. The members are all that it hands to
// Run: at most 256 bytes of plain data, without pointers, since Run may be
// called much later and in another program. T is the element type of the first
// tensor argument. Run returns void, or false if the elements are invalid.

#ifndef WHITTLE_RUNTIME_CUSTOM_OP_H_
#define WHITTLE_RUNTIME_CUSTOM_OP_H_

#include <cstdint>
#include <initializer_list>

#include "runtime/core/dtype.h"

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

// Write it at global scope, after the struct. `Op` is the struct's plain name,
// which no other custom operator of the program may have.
#define WHITTLE_CUSTOM_OP(Op) WHITTLE_INTERNAL_CUSTOM_OP(Op)

#include "runtime/custom/binding.h"  // IWYU pragma: export

#endif  // WHITTLE_RUNTIME_CUSTOM_OP_H_

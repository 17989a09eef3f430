// What the translation of one Caffe2 operator works with.

#ifndef WHITTLE_COMPILER_IMPORT_CAFFE2_CALL_H_
#define WHITTLE_COMPILER_IMPORT_CAFFE2_CALL_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "absl/status/status.h"
#include "compiler/graph/builder.h"
#include "compiler/graph/constants.h"
#include "compiler/import/caffe2/net.pb.h"

namespace whittle::compiler::caffe2 {

using graph::IntListOf;
using graph::Var;
using Ints = std::vector<int64_t>;

inline constexpr int kUnknownRank = -1;

struct Quantization {
  double scale = 1;
  int64_t zero_point = 0;

  bool operator==(const Quantization&) const = default;
};

// A value in Caffe2's workspace. Writing a blob in place gives its name a new
// value, so the graph itself writes to no tensor.
struct Blob {
  Var* var = nullptr;
  int rank = kUnknownRank;
  // Whether `var` has the blob's last dimension as its dimension 1. An NHWC net
  // thus stays in PyTorch's order from its first layer to its last.
  bool channels_moved = false;
  std::optional<Quantization> quantization;  // Then `var` holds integers.
  bool is_text = false;  // Then `var` holds the bytes of its first string.

  // A blob of the same rank, order and quantization.
  Blob With(Var* other) const {
    return {other, rank, channels_moved, quantization};
  }
  // One of the same quantization, with its dimensions in their own order.
  Blob Reshaped(Var* other, int64_t other_rank) const;
  // Null unless it is a constant.
  const core::Tensor* tensor() const;
};

// What the operators of a model share.
struct Target {
  graph::Builder builder;
  // The init net runs at import, so all its blobs are constants.
  bool is_init_net = false;
  // For the constants that the file does not spell out.
  int64_t bytes_left = 0;
};

using Operand = std::variant<Var*, core::Value>;

// After a failure, every method still gives a harmless result, and the first
// error is kept.
class Call {
 public:
  Call(const Op& op, std::vector<Blob> inputs, Target& target);

  const Op& op() const { return op_; }
  bool is_init_net() const { return target_.is_init_net; }
  bool is_int8() const { return op_.type().starts_with("Int8"); }
  graph::Builder& builder() { return target_.builder; }

  const absl::Status& status() const { return status_; }
  void Fail(std::string_view what);   // For a net that Caffe2 refuses too.
  void Lacks(std::string_view what);  // For one that only Whittle refuses.

  // The operator's arguments. Caffe2 reads Int and IntList as 32 bits.
  const Argument* Find(std::string_view name) const;
  bool Has(std::string_view name) const { return Find(name) != nullptr; }
  int64_t Int(std::string_view name, int64_t otherwise);
  bool Flag(std::string_view name) { return Int(name, 0) != 0; }
  double Real(std::string_view name, double otherwise);
  std::string Text(std::string_view name, std::string_view otherwise) const;
  Ints IntList(std::string_view name);
  DType DTypeArgument(std::string_view name, DType otherwise);
  bool IsNhwc();

  int input_count() const { return static_cast<int>(inputs_.size()); }
  // In whichever order it is held, as elementwise operators can take it.
  const Blob& input(int i) const { return inputs_[i]; }
  // With its dimensions in their own order.
  Blob Plain(const Blob& blob);
  Blob Plain(int i) { return Plain(input(i)); }
  // With the channels, which the argument `order` locates, as dimension 1. The
  // run fails unless it has that rank, if one is given.
  Blob Image(int i, int rank = kUnknownRank);
  // The elements of an input that must be a small constant.
  std::vector<double> Numbers(int i);
  Ints Integers(int i);
  // An input as a List[int], whether it is constant or not.
  Var* AsIntList(Var* tensor);
  // The blob as floats. One that is not quantized is returned as it is.
  Blob Dequantize(const Blob& blob);
  Blob Quantize(const Blob& blob, const Quantization& quantization);
  // From the arguments Y_scale and Y_zero_point.
  Quantization OutputQuantization();

  // Calls a PyTorch operator, and gives one of its results.
  Var* Emit(std::string_view name, const std::vector<Operand>& operands,
            int result = 0);
  // The same, but with constant operands it runs at once, in either net.
  Var* Fold(std::string_view name, const std::vector<Operand>& operands,
            int result = 0);
  Var* List(const std::string& type, const std::vector<Operand>& items);
  Var* Size(Var* tensor, int64_t dim);
  Var* DTypeOf(Var* tensor);
  // Counts a constant against the target's budget. Returns whether it fits.
  bool Reserve(int64_t elements, DType dtype);

  void Return(Blob blob);  // The next output.
  // Whether the operator names an output after those that it has returned.
  bool HasMoreOutputs() const {
    return op_.output_size() > std::ssize(outputs_);
  }
  std::vector<Blob>& outputs() { return outputs_; }

 private:
  std::vector<Var*> VarsOf(const std::vector<Operand>& operands);
  graph::Node* AddNode(std::string_view name,
                       const std::vector<Operand>& operands);
  int64_t Narrow(std::string_view name, int64_t value);

  const Op& op_;
  const std::vector<Blob> inputs_;
  Target& target_;
  std::vector<Blob> outputs_;
  absl::Status status_;
};

inline core::Value DTypeValue(DType dtype) { return static_cast<int>(dtype); }

}  // namespace whittle::compiler::caffe2

#endif  // WHITTLE_COMPILER_IMPORT_CAFFE2_CALL_H_

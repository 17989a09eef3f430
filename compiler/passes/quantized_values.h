// Finds the 8-bit integers behind a float32 tensor, in a model that has
// quantized_decomposed operators.

#ifndef WHITTLE_COMPILER_PASSES_QUANTIZED_VALUES_H_
#define WHITTLE_COMPILER_PASSES_QUANTIZED_VALUES_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "compiler/passes/pass.h"

namespace whittle::compiler {

// How int8 or uint8 stands for reals, with one constant scale.
struct Encoding {
  double scale;
  int64_t zero_point;
  DType dtype;

  bool operator==(const Encoding&) const = default;
};

// A call of quantize_per_tensor with such an encoding.
struct Quantizer {
  // What it gives for a real, with the kernel's rounding.
  int64_t IntegerOf(double real) const;

  Encoding encoding;
  int64_t least;
  int64_t greatest;
};

// int8 and uint8 have 256 integers from this one on. Other dtypes give nothing.
std::optional<int64_t> LeastByte(DType dtype);

// The one number in a constant, which may be a tensor.
std::optional<double> FixedNumber(PassContext& context, const Var* var);

std::optional<Quantizer> MatchQuantizer(PassContext& context, const Node* node);

// Whether it is any of quantized_decomposed's dequantizing calls.
bool IsDequantizer(const Node* node);
bool HasDequantizers(const graph::Module& module);
// Whether such a call gives float32.
bool GivesFloat32(const Node& dequantizer);

// What a call does with its first input, if it only moves the elements.
enum class Move {
  kNone,
  kReshapes,  // Their row-major order stays.
  kPermutes,
  kPicks,  // It leaves some out, or repeats them.
};
Move MoveOf(const Node* node);
// Makes the same move of another tensor, whatever its strides, before `node`.
Var* RepeatMove(Node* node, Var* tensor);

// Whether no write can come between the making of `var` and its reader, or be
// seen by another.
bool IsUndisturbed(PassContext& context, const Var& var, const Node& reader);

// Erases each node whose outputs are unused, even if it works in place. Readers
// must come before their producers, whose outputs must be undisturbed.
void EraseUnused(const std::vector<Node*>& nodes);

// A tensor that comes from dequantizers, directly or through views, max
// pooling, padding and concatenations. Those can as well be done to the
// integers.
class Dequantized {
 public:
  // Fails with the reason.
  static std::optional<Dequantized> Find(PassContext& context,
                                         const Node& reader, int input,
                                         std::string& reason);

  // Nothing if the scale is not constant. Then there is just one dequantizer.
  const std::optional<Encoding>& encoding() const { return encoding_; }
  const Node& dequantizer() const { return *dequantizer_; }
  bool is_per_token() const;
  bool is_direct() const { return nodes_.size() == 1; }
  bool has_several_sources() const { return joins_; }

  // Adds the nodes that make the integers.
  Var* MakeIntegers() const { return IntegersOf(reals_); }
  // Call it once the reader is gone.
  void EraseIfUnused() const { EraseUnused(nodes_); }

 private:
  Dequantized() = default;

  // These return why not, or "".
  std::string Follow(PassContext& context, const Var& var, const Node& reader);
  std::string AddSource(PassContext& context, Node* dequantizer);

  Var* IntegersOf(const Var* reals) const;

  const Var* reals_ = nullptr;
  const Node* dequantizer_ = nullptr;
  std::optional<Encoding> encoding_;
  std::vector<Node*> nodes_;  // Readers come before their producers.
  bool joins_ = false;
  bool needs_encoding_ = false;
  bool keeps_rows_ = true;
};

}  // namespace whittle::compiler

#endif  // WHITTLE_COMPILER_PASSES_QUANTIZED_VALUES_H_

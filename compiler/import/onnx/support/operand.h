// A value of an ONNX graph, with what is known of it when it is imported.

#ifndef WHITTLE_COMPILER_IMPORT_ONNX_SUPPORT_OPERAND_H_
#define WHITTLE_COMPILER_IMPORT_ONNX_SUPPORT_OPERAND_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "compiler/import/onnx/support/element_type.h"
#include "compiler/import/onnx/support/emitter.h"

namespace whittle::compiler::onnx {

class NodeCall;

// Integer tensors up to this size may be sizes, axes or the like.
inline constexpr int64_t kMaxKnownInts = 64;

// The default is an input that was left out. The variable of an empty optional
// is None.
struct Operand : Term {
  // What the tensors of a sequence have for a rank, if not a number.
  static constexpr int kAnyRank = -1;
  static constexpr int kNoItems = -2;

  Operand() = default;
  Operand(const Term& term, ElementType element_type,
          std::optional<Ints> sizes = std::nullopt)
      : Term(term), type(element_type), shape(std::move(sizes)) {}

  Term term() const { return *this; }

  // These refuse a model that leaves the answer open.
  DType dtype() const { return DTypeOf(type); }
  const Ints& sizes() const;
  int rank() const { return static_cast<int>(sizes().size()); }
  int64_t FixedSize(int64_t dim) const;
  // The position of an axis that may count from the end.
  int Axis(int64_t axis) const;
  Int Axis(const Int& axis) const;

  bool HasRank(int rank) const { return shape && std::ssize(*shape) == rank; }
  // Nothing if it is not fixed.
  std::optional<int64_t> ElementCount() const;
  // These use what is known, and ask the tensor only for the rest.
  // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method)
  Int Size(const Int& dim) const;
  Term To(DType dtype) const;
  Int ToInt() const;
  Ints ToInts() const;  // All the elements.
  Argument Item() const;
  // NOLINTEND(bugprone-derived-method-shadowing-base-method)

  // Nothing unless it is a small integer or bool tensor that is a constant or
  // was computed from sizes.
  std::optional<Ints> KnownInts() const;
  // Nothing unless it is a constant with one element.
  std::optional<core::Value> KnownNumber() const;

  ElementType type = ElementType::kUndefined;  // Also of a sequence's tensors.
  std::optional<Ints> shape;  // Nothing if the rank is not known.
  std::optional<Ints> ints;   // The elements, if they come from sizes.
  // The rank that the file claims, if inference found none. Files are often
  // wrong about it, so it is used only where it is needed, and then checked.
  std::optional<int> claimed_rank;

  bool is_sequence = false;
  int item_rank = kAnyRank;
  std::optional<std::vector<Term>> items;  // If their number is fixed.

  // For recognising a pattern of several nodes.
  const NodeCall* producer = nullptr;
  int output_index = 0;
};

Ints UnknownSizes(int64_t rank);
// It is a variable if it is not known.
Int RankOf(const Operand& tensor);

Operand ConstantOperand(Emitter& emitter, const core::Value& tensor,
                        ElementType type = ElementType::kUndefined);
// A tensor with these elements, whose shape is fixed.
Operand IntsOperand(Emitter& emitter, const Ints& elements, const Ints& shape,
                    ElementType type = ElementType::kInt64);

// Gives each unknown size of the shape a variable, so that all tensors that get
// their size from this one share it.
Operand Measured(Operand operand);
// Tells the graph's type inference what is known of a node's output.
void DeclareType(const Operand& operand);

// What is true of both. It has no variable, and may have unknown sizes.
Operand Common(const Operand& a, const Operand& b);
// What `model` describes, in another variable.
Operand Like(const Operand& model, const Term& term);

}  // namespace whittle::compiler::onnx

#endif  // WHITTLE_COMPILER_IMPORT_ONNX_SUPPORT_OPERAND_H_

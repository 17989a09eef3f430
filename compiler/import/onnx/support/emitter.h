// Expressions that add PyTorch's operators to a graph. Whatever depends only on
// constants is computed at once, so one piece of code serves fixed and symbolic
// sizes:
//
//   const Int half = FloorDiv(x.Size(-1), 2);
//   const Term y = x.Narrow(-1, 0, half).Call("aten::tanh") * 0.5 + 1.0;

#ifndef WHITTLE_COMPILER_IMPORT_ONNX_SUPPORT_EMITTER_H_
#define WHITTLE_COMPILER_IMPORT_ONNX_SUPPORT_EMITTER_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/graph/graph.h"
#include "runtime/base/dtype.h"
#include "runtime/core/value.h"

namespace whittle::compiler::onnx {

class Emitter;
class Term;

// An integer of the model: a number, or a variable. Conditions are 0 or 1.
class Int {
 public:
  Int(int64_t number) : number_(number) {}  // NOLINT(*-explicit-constructor)
  Int(Emitter& emitter, graph::Var* var, bool is_size = false);
  // Stands in a shape for a size that is yet to be measured.
  static Int Unknown() { return {}; }

  bool is_unknown() const { return !number_ && var_ == nullptr; }
  const std::optional<int64_t>& number() const { return number_; }
  bool Is(int64_t number) const { return number_ == number; }
  // Whether the two are known to be equal.
  bool IsSame(const Int& other) const;
  // Whether it is known not to be negative.
  bool is_size() const { return number_ ? *number_ >= 0 : is_size_; }
  Int AsSize() const;

  // These are null for a number.
  graph::Var* var() const { return var_; }
  Emitter* emitter() const { return emitter_; }

 private:
  Int() = default;

  std::optional<int64_t> number_;
  Emitter* emitter_ = nullptr;
  graph::Var* var_ = nullptr;
  bool is_size_ = false;
};

using Ints = std::vector<Int>;

Int operator+(const Int& a, const Int& b);
Int operator-(const Int& a, const Int& b);
Int operator*(const Int& a, const Int& b);
Int FloorDiv(const Int& a, const Int& b);
Int CeilDiv(const Int& a, const Int& b);
Int TruncDiv(const Int& a, const Int& b);
Int Min(const Int& a, const Int& b);
Int Max(const Int& a, const Int& b);
Int Equal(const Int& a, const Int& b);
Int Less(const Int& a, const Int& b);
Int Select(const Int& condition, const Int& a, const Int& b);
Int Product(const Ints& factors);

// Nothing unless all are numbers.
std::optional<std::vector<int64_t>> NumbersOf(const Ints& ints);
bool AllAre(const Ints& ints, int64_t number);
bool AreSame(const Ints& a, const Ints& b);
// The items from `first` up to `last`, or as many of them as there are.
Ints Part(const Ints& ints, size_t first, size_t last = SIZE_MAX);
Ints Joined(Ints front, const Ints& back);

// Anything that can be passed to an operator.
class Argument {
 public:
  // NOLINTBEGIN(google-explicit-constructor)
  Argument(std::nullopt_t) {}
  Argument(bool flag) : constant_(flag) {}
  Argument(int number) : constant_(number) {}
  Argument(int64_t number) : constant_(number) {}
  Argument(double number) : constant_(number) {}
  Argument(DType dtype) : constant_(static_cast<int>(dtype)) {}
  Argument(core::Value constant) : constant_(std::move(constant)) {}
  Argument(const char* text);
  Argument(const Int& integer);
  Argument(const Term& term);
  Argument(const Ints& items);
  // With None among the items, it is a list of optional tensors.
  Argument(const std::vector<Term>& items);
  // NOLINTEND(google-explicit-constructor)

 private:
  friend class Emitter;
  friend class Term;

  core::Value constant_;
  graph::Var* var_ = nullptr;
  bool is_tensor_ = false;
  const char* list_type_ = nullptr;
  std::vector<Argument> items_;
};

using Arguments = std::vector<Argument>;

// A variable of the graph, which is usually a tensor. The default is None.
class Term {
 public:
  Term() = default;
  Term(Emitter& emitter, graph::Var* var) : emitter_(&emitter), var_(var) {}

  explicit operator bool() const { return var_ != nullptr; }
  graph::Var* var() const { return var_; }
  Emitter& emitter() const;
  // Null unless it is a constant tensor.
  const core::Tensor* constant() const;

  // These call an operator with this as its first argument.
  Term Call(std::string_view name, Arguments others = {}) const;
  std::vector<Term> CallForAll(std::string_view name, Arguments others) const;
  // Adds ".Tensor" or ".Scalar" to the name, to suit `other`.
  Term With(std::string_view name, const Argument& other) const;

  Term operator+(const Argument& b) const { return With("aten::add", b); }
  Term operator-(const Argument& b) const { return With("aten::sub", b); }
  Term operator*(const Argument& b) const { return With("aten::mul", b); }
  Term operator/(const Argument& b) const { return With("aten::div", b); }

  Term To(DType dtype) const;
  Term Reshape(const Ints& shape) const;
  Term Permute(const Ints& dims) const;
  Term Transpose(const Int& a, const Int& b) const;
  Term Unsqueeze(const Int& dim) const;
  Term Flatten(const Int& first = 0, const Int& last = -1) const;
  Term Unflatten(const Int& dim, const Ints& sizes) const;
  Term Narrow(const Int& dim, const Int& start, const Int& length) const;
  Term At(const Int& dim, const Int& index) const;
  Term Flip(const Int& dim) const;
  Term Sum(const Int& dim, bool keep = false) const;
  Term Clamp(const Argument& min, const Argument& max) const;
  // This is the condition.
  Term Where(const Argument& a, const Argument& b) const;

  Int Size(const Int& dim) const;
  // The one element of a tensor, as an integer or as a number of any kind.
  Int ToInt() const;
  Argument Item() const;

 private:
  Emitter* emitter_ = nullptr;
  graph::Var* var_ = nullptr;
};

class Emitter {
 public:
  explicit Emitter(graph::Block* block) : block_(block) {}
  Emitter(const Emitter&) = delete;
  Emitter& operator=(const Emitter&) = delete;

  // Nodes go to the end of another block for as long as this lives.
  class Inside {
   public:
    Inside(Emitter& emitter, graph::Block* block);
    ~Inside() { emitter_.block_ = outer_; }

   private:
    Emitter& emitter_;
    graph::Block* outer_;
  };

  graph::Block* block() const { return block_; }

  // `name` includes the overload. Arguments that are left out get defaults.
  Term Call(std::string_view name, const Arguments& arguments);
  std::vector<Term> CallForAll(std::string_view name,
                               const Arguments& arguments);
  // The same, but it stays a call even if all its arguments are constants.
  Term Keep(std::string_view name, const Arguments& arguments);

  graph::Var* VarOf(const Argument& argument);
  Term TermOf(const Argument& argument) { return {*this, VarOf(argument)}; }
  // A list of tensors that may be written to.
  Term NewList(const std::vector<Term>& items = {});

  Term Full(const Ints& shape, const Argument& value, DType dtype);
  Term Range(const Int& start, const Int& end, DType dtype = DType::kInt64);
  Term Cat(const std::vector<Term>& parts, const Int& dim);

  // A condition as a bool, and the other way round.
  graph::Var* BoolOf(const Int& condition);
  Int ConditionOf(graph::Var* flag);
  // Ends the run with an error unless the condition holds.
  void Require(const Int& condition, std::string_view message);
  void Raise(std::string_view message);

  // Folding may make a few times as many bytes as the model's weights have.
  void CountWeights(int64_t bytes) { foldable_bytes_ += 4 * bytes; }

 private:
  graph::Node* AddCall(std::string_view name, const Arguments& arguments);
  std::optional<std::vector<core::Value>> Fold(const graph::Node& node);

  graph::Block* block_;
  int64_t foldable_bytes_ = int64_t{64} << 20;
};

// Handlers emit freely, and this removes what turned out to have no reader.
void RemoveUnusedNodes(graph::Block& block);

}  // namespace whittle::compiler::onnx

#endif  // WHITTLE_COMPILER_IMPORT_ONNX_SUPPORT_EMITTER_H_

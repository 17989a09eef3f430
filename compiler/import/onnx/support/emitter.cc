#include "compiler/import/onnx/support/emitter.h"

#include <algorithm>
#include <set>
#include <utility>

#include "compiler/graph/builder.h"
#include "compiler/graph/constants.h"
#include "compiler/graph/effects.h"
#include "compiler/import/onnx/support/refusal.h"

namespace whittle::compiler::onnx {
namespace {

using core::Value;
using graph::Builder;
using graph::Node;
using graph::Var;

// A fold may make this much from nothing. The optimizer decides on the rest.
constexpr int64_t kFreeBytes = 4096;

// At least one of the two is a variable.
Int Combine(std::string_view name, const Int& a, const Int& b, bool is_size) {
  Emitter* const emitter = a.var() != nullptr ? a.emitter() : b.emitter();
  if (emitter == nullptr) Misfit("a size is not known");
  return {*emitter, emitter->Call(name, {a, b}).var(), is_size};
}

Int Compare(std::string_view name, const Int& a, const Int& b) {
  const Int flag = Combine(name, a, b, false);
  return flag.emitter()->ConditionOf(flag.var());
}

bool AreNumbers(const Int& a, const Int& b) { return a.number() && b.number(); }
bool AreSizes(const Int& a, const Int& b) { return a.is_size() && b.is_size(); }
bool IsNegative(const Int& a) { return a.number() && *a.number() < 0; }

// Integers wrap, as they do in a tensor.
uint64_t Bits(const Int& a) { return static_cast<uint64_t>(*a.number()); }
Int FromBits(uint64_t bits) { return static_cast<int64_t>(bits); }

// The bytes of each storage that is not yet in `seen`, as far as they are used.
int64_t NewBytes(const std::vector<Value>& values,
                 std::set<const core::Storage*>& seen) {
  int64_t bytes = 0;
  for (const Value& value : values) {
    graph::ForEachValue(value, [&](const Value& part) {
      const core::Tensor* const tensor = part.tensor();
      if (tensor != nullptr && seen.insert(tensor->storage).second)
        bytes += tensor->storage->size;
      return true;
    });
  }
  return bytes;
}

bool MustStay(const Node& node) {
  if (node.outputs().empty()) return true;
  for (const Var* output : node.outputs()) {
    if (!output->uses().empty()) return true;
  }
  // A loop may append to a list.
  if (node.kind == graph::NodeKind::kLoop) return true;
  return !node.inputs().empty() && graph::WritesTo(node, 0);
}

}  // namespace

Int::Int(Emitter& emitter, Var* var, bool is_size) {
  if (var->constant() != nullptr) {
    number_ = var->constant()->integer();
    return;
  }
  emitter_ = &emitter;
  var_ = var;
  is_size_ = is_size;
}

bool Int::IsSame(const Int& other) const {
  return !is_unknown() && number_ == other.number_ && var_ == other.var_;
}

Int Int::AsSize() const {
  Int size = *this;
  size.is_size_ = true;
  return size;
}

Int operator+(const Int& a, const Int& b) {
  if (AreNumbers(a, b)) return FromBits(Bits(a) + Bits(b));
  if (a.Is(0) || b.Is(0)) return a.Is(0) ? b : a;
  return Combine("aten::add.int", a, b, AreSizes(a, b));
}

Int operator-(const Int& a, const Int& b) {
  if (AreNumbers(a, b)) return FromBits(Bits(a) - Bits(b));
  if (b.Is(0)) return a;
  if (a.IsSame(b)) return 0;
  return Combine("aten::sub.int", a, b, false);
}

Int operator*(const Int& a, const Int& b) {
  if (AreNumbers(a, b)) return FromBits(Bits(a) * Bits(b));
  if (a.Is(0) || b.Is(0)) return 0;
  if (a.Is(1) || b.Is(1)) return a.Is(1) ? b : a;
  return Combine("aten::mul.int", a, b, AreSizes(a, b));
}

Int TruncDiv(const Int& a, const Int& b) {
  if (b.Is(0)) Misfit("an integer is divided by 0");
  if (b.Is(1) || b.Is(-1)) return a * b;
  if (AreNumbers(a, b)) return *a.number() / *b.number();
  if (AreSizes(a, b)) return Combine("aten::floordiv.int", a, b, true);
  return Combine("aten::__round_to_zero_floordiv.int", a, b, false);
}

Int FloorDiv(const Int& a, const Int& b) {
  if (b.Is(0) || b.Is(1)) return TruncDiv(a, b);
  if (!AreNumbers(a, b))
    return Combine("aten::floordiv.int", a, b, AreSizes(a, b));
  const Int quotient = TruncDiv(a, b);
  const bool is_exact = (quotient * b).IsSame(a);
  return is_exact || IsNegative(a) == IsNegative(b) ? quotient : quotient - 1;
}

Int CeilDiv(const Int& a, const Int& b) { return FloorDiv(a + (b - 1), b); }

Int Min(const Int& a, const Int& b) {
  if (AreNumbers(a, b)) return std::min(*a.number(), *b.number());
  return a.IsSame(b) ? a : Combine("prim::min.int", a, b, AreSizes(a, b));
}

Int Max(const Int& a, const Int& b) {
  if (AreNumbers(a, b)) return std::max(*a.number(), *b.number());
  if (a.IsSame(b)) return a;
  return Combine("prim::max.int", a, b, a.is_size() || b.is_size());
}

Int Equal(const Int& a, const Int& b) {
  if (a.IsSame(b)) return 1;
  if (AreNumbers(a, b) || (a.is_size() && IsNegative(b)) ||
      (b.is_size() && IsNegative(a)))
    return 0;
  return Compare("aten::eq.int", a, b);
}

Int Less(const Int& a, const Int& b) {
  if (AreNumbers(a, b)) return *a.number() < *b.number() ? 1 : 0;
  if (a.IsSame(b) || (a.is_size() && (b.Is(0) || IsNegative(b)))) return 0;
  return Compare("aten::lt.int", a, b);
}

Int Select(const Int& condition, const Int& a, const Int& b) {
  if (condition.number()) return condition.Is(0) ? b : a;
  const Int chosen = b + condition * (a - b);
  return AreSizes(a, b) ? chosen.AsSize() : chosen;
}

Int Product(const Ints& factors) {
  Int product = 1;
  for (const Int& factor : factors) product = product * factor;
  return product;
}

std::optional<std::vector<int64_t>> NumbersOf(const Ints& ints) {
  std::vector<int64_t> numbers;
  for (const Int& item : ints) {
    if (!item.number()) return std::nullopt;
    numbers.push_back(*item.number());
  }
  return numbers;
}

bool AllAre(const Ints& ints, int64_t number) {
  return std::ranges::all_of(ints, [&](const Int& i) { return i.Is(number); });
}

bool AreSame(const Ints& a, const Ints& b) {
  return std::ranges::equal(a, b, &Int::IsSame);
}

Ints Part(const Ints& ints, size_t first, size_t last) {
  Ints part;
  for (size_t i = first; i < std::min(last, ints.size()); ++i)
    part.push_back(ints[i]);
  return part;
}

Ints Joined(Ints front, const Ints& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

Argument::Argument(const char* text) : constant_(graph::StringOf(text)) {}

Argument::Argument(const Int& integer) : var_(integer.var()) {
  if (integer.is_unknown()) Misfit("a size is not known");
  if (integer.number()) constant_ = *integer.number();
}

Argument::Argument(const Term& term) : var_(term.var()), is_tensor_(true) {}

Argument::Argument(const Ints& items)
    : list_type_("List[int]"), items_(items.begin(), items.end()) {}

Argument::Argument(const std::vector<Term>& items)
    : list_type_(std::ranges::count(items, nullptr, &Term::var) > 0
                     ? "List[Optional[Tensor]]"
                     : "List[Tensor]"),
      items_(items.begin(), items.end()) {}

Emitter& Term::emitter() const {
  if (emitter_ == nullptr) Damaged("an input is missing");
  return *emitter_;
}

const core::Tensor* Term::constant() const {
  return var_ != nullptr && var_->constant() != nullptr
             ? var_->constant()->tensor()
             : nullptr;
}

std::vector<Term> Term::CallForAll(std::string_view name,
                                   Arguments others) const {
  others.insert(others.begin(), *this);
  return emitter().CallForAll(name, others);
}

Term Term::Call(std::string_view name, Arguments others) const {
  others.insert(others.begin(), *this);
  return emitter().Call(name, others);
}

Term Term::With(std::string_view name, const Argument& other) const {
  return Call(absl::StrCat(name, other.is_tensor_ ? ".Tensor" : ".Scalar"),
              {other});
}

Term Term::To(DType dtype) const { return Call("aten::to.dtype", {dtype}); }

Term Term::Reshape(const Ints& shape) const {
  return Call("aten::reshape", {shape});
}

Term Term::Permute(const Ints& dims) const {
  return Call("aten::permute", {dims});
}

Term Term::Transpose(const Int& a, const Int& b) const {
  return a.IsSame(b) ? *this : Call("aten::transpose.int", {a, b});
}

Term Term::Unsqueeze(const Int& dim) const {
  return Call("aten::unsqueeze", {dim});
}

Term Term::Flatten(const Int& first, const Int& last) const {
  return Call("aten::flatten.using_ints", {first, last});
}

Term Term::Unflatten(const Int& dim, const Ints& sizes) const {
  return Call("aten::unflatten.int", {dim, sizes});
}

Term Term::Narrow(const Int& dim, const Int& start, const Int& length) const {
  return Call("aten::narrow", {dim, start, length});
}

Term Term::At(const Int& dim, const Int& index) const {
  return Call("aten::select.int", {dim, index});
}

Term Term::Flip(const Int& dim) const {
  return Call("aten::flip", {Ints{dim}});
}

Term Term::Sum(const Int& dim, bool keep) const {
  return Call("aten::sum.dim_IntList", {Ints{dim}, keep});
}

Term Term::Clamp(const Argument& min, const Argument& max) const {
  return Call("aten::clamp", {min, max});
}

Term Term::Where(const Argument& a, const Argument& b) const {
  if (a.is_tensor_ && b.is_tensor_) return Call("aten::where.self", {a, b});
  return Call(a.is_tensor_   ? "aten::where.ScalarOther"
              : b.is_tensor_ ? "aten::where.ScalarSelf"
                             : "aten::where.Scalar",
              {a, b});
}

Int Term::Size(const Int& dim) const {
  return {emitter(), Call("aten::size.int", {dim}).var(), /*is_size=*/true};
}

Int Term::ToInt() const { return {emitter(), Call("aten::Int.Tensor").var()}; }

Argument Term::Item() const {
  Argument item = Call("aten::item");
  item.is_tensor_ = false;
  return item;
}

Emitter::Inside::Inside(Emitter& emitter, graph::Block* block)
    : emitter_(emitter), outer_(std::exchange(emitter.block_, block)) {}

Var* Emitter::VarOf(const Argument& argument) {
  Builder builder(block_);
  if (argument.var_ != nullptr) return argument.var_;
  if (argument.list_type_ == nullptr)
    return builder.Constant(argument.constant_);
  std::vector<Var*> items;
  std::vector<Value> constants;
  for (const Argument& item : argument.items_) {
    items.push_back(VarOf(item));
    if (const Value* constant = items.back()->constant())
      constants.push_back(*constant);
  }
  if (constants.size() < items.size())
    return builder.List(argument.list_type_, items);
  return builder.Constant(
      graph::SequenceOf(core::Kind::kList, constants, argument.list_type_));
}

Node* Emitter::AddCall(std::string_view name, const Arguments& arguments) {
  std::vector<Var*> inputs;
  for (const Argument& argument : arguments) inputs.push_back(VarOf(argument));
  Node* const node = Builder(block_).TryOperator(name, std::move(inputs));
  if (node == nullptr) Unsupported("it needs ", name, ", which Whittle lacks");
  return node;
}

std::optional<std::vector<Value>> Emitter::Fold(const Node& node) {
  std::vector<Value> inputs;
  for (const Var* input : node.inputs()) {
    if (input->constant() == nullptr) return std::nullopt;
    inputs.push_back(*input->constant());
  }
  if (!graph::IsFoldable(node)) return std::nullopt;
  std::set<const core::Storage*> seen;
  const int64_t given = NewBytes(inputs, seen);
  // Nodes stay as they are once the allowance is spent, which keeps the time
  // and memory of an import in proportion to the file.
  if (foldable_bytes_ < 0 && given > kFreeBytes) return std::nullopt;
  std::optional<std::vector<Value>> results =
      graph::Evaluate(node.name, std::move(inputs));
  if (!results) return std::nullopt;
  const int64_t made = NewBytes(*results, seen);
  if (made > kFreeBytes) foldable_bytes_ -= made;
  if (made > std::max(given, kFreeBytes)) return std::nullopt;
  return results;
}

std::vector<Term> Emitter::CallForAll(std::string_view name,
                                      const Arguments& arguments) {
  Node* const node = AddCall(name, arguments);
  std::vector<Term> results;
  if (const std::optional<std::vector<Value>> folded = Fold(*node)) {
    node->Erase();
    for (const Value& value : *folded) results.push_back(TermOf(value));
  } else {
    for (Var* output : node->outputs()) results.emplace_back(*this, output);
  }
  return results;
}

Term Emitter::Call(std::string_view name, const Arguments& arguments) {
  const std::vector<Term> results = CallForAll(name, arguments);
  return results.empty() ? Term() : results[0];
}

Term Emitter::Keep(std::string_view name, const Arguments& arguments) {
  return {*this, AddCall(name, arguments)->output()};
}

Term Emitter::NewList(const std::vector<Term>& items) {
  std::vector<Var*> vars;
  vars.reserve(items.size());
  for (const Term& item : items) vars.push_back(VarOf(item));
  return {*this, Builder(block_).List("List[Tensor]", vars)};
}

Term Emitter::Full(const Ints& shape, const Argument& value, DType dtype) {
  double count = 1;
  for (const Int& size : shape)
    count *= static_cast<double>(size.number().value_or(1));
  const Arguments arguments = {shape, value, dtype};
  return count > kFreeBytes ? Keep("aten::full", arguments)
                            : Call("aten::full", arguments);
}

Term Emitter::Range(const Int& start, const Int& end, DType dtype) {
  return Call("aten::arange.start", {start, end, dtype});
}

Term Emitter::Cat(const std::vector<Term>& parts, const Int& dim) {
  return parts.size() == 1 ? parts[0] : Call("aten::cat", {parts, dim});
}

Var* Emitter::BoolOf(const Int& condition) {
  if (condition.number()) return VarOf(!condition.Is(0));
  const Node* const producer = condition.var()->producer();
  if (producer != nullptr && producer->name == "aten::Int.bool")
    return producer->input(0);
  return Call("aten::ne.int", {condition, 0}).var();
}

Int Emitter::ConditionOf(Var* flag) {
  return {*this, Term(*this, flag).Call("aten::Int.bool").var(), true};
}

void Emitter::Require(const Int& condition, std::string_view message) {
  if (condition.Is(0)) Misfit(message);
  if (condition.number()) return;
  Var* const holds = BoolOf(condition);
  const Inside otherwise(*this, Builder(block_).If(holds, 0)->block(1));
  Raise(message);
}

void Emitter::Raise(std::string_view message) {
  Builder builder(block_);
  builder.Raise(builder.String(message), "builtins.ValueError");
}

void RemoveUnusedNodes(graph::Block& block) {
  for (Node* node = block.last(); node != nullptr;) {
    Node* const previous = node->previous();
    if (MustStay(*node)) {
      for (graph::Block* inner : node->blocks()) RemoveUnusedNodes(*inner);
    } else {
      node->Erase();
    }
    node = previous;
  }
}

}  // namespace whittle::compiler::onnx

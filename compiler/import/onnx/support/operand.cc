#include "compiler/import/onnx/support/operand.h"

#include <algorithm>
#include <utility>

#include "compiler/graph/builder.h"
#include "compiler/import/onnx/support/refusal.h"
#include "runtime/core/tensor.h"
#include "runtime/ops/support/elements.h"

namespace whittle::compiler::onnx {
namespace {

core::Value ElementOf(const core::Tensor& tensor, int64_t index) {
  return ops::LoadElement(
      tensor.data() +
          ElementSize(tensor.dtype) * core::OffsetOfElement(&tensor, index),
      tensor.dtype);
}

[[noreturn]] void NotKnown(const char* what) {
  Unsupported("it needs to know ", what,
              "; give the model's inputs a shape, or save the result of "
              "ONNX's shape inference");
}

}  // namespace

const Ints& Operand::sizes() const {
  if (!shape) NotKnown("the rank of an input");
  return *shape;
}

int64_t Operand::FixedSize(int64_t dim) const {
  const std::optional<int64_t> size = sizes()[Axis(dim)].number();
  if (!size) NotKnown("a size of an input");
  return *size;
}

int Operand::Axis(int64_t axis) const {
  const int count = rank();
  if (axis < -count || axis >= count)
    Misfit("a tensor of rank ", count, " has no axis ", axis);
  return static_cast<int>(axis < 0 ? axis + count : axis);
}

Int Operand::Axis(const Int& axis) const {
  if (axis.number()) return Axis(*axis.number());
  return axis + Less(axis, 0) * rank();
}

std::optional<int64_t> Operand::ElementCount() const {
  if (!shape) return std::nullopt;
  int64_t count = 1;
  for (const Int& size : *shape) {
    if (!size.number() || __builtin_mul_overflow(count, *size.number(), &count))
      return std::nullopt;
  }
  return count;
}

Int Operand::Size(const Int& dim) const {
  if (!shape || !dim.number()) return Term::Size(dim);
  const Int& size = (*shape)[Axis(*dim.number())];
  return size.is_unknown() ? Term::Size(dim) : size;
}

Term Operand::To(DType dtype) const {
  return dtype == this->dtype() ? Term(*this) : Term::To(dtype);
}

std::optional<Ints> Operand::KnownInts() const {
  const core::Tensor* const tensor = constant();
  if (ints || tensor == nullptr) return ints;
  if (IsFloating(type) || tensor->numel() > kMaxKnownInts) return std::nullopt;
  Ints elements;
  for (int64_t i = 0; i < tensor->numel(); ++i)
    elements.emplace_back(ElementOf(*tensor, i).integer());
  return elements;
}

std::optional<core::Value> Operand::KnownNumber() const {
  const core::Tensor* const tensor = constant();
  if (tensor == nullptr || tensor->numel() != 1) return std::nullopt;
  return ElementOf(*tensor, 0);
}

Int Operand::ToInt() const {
  const std::optional<Ints> known = KnownInts();
  if (known && known->size() == 1) return known->front();
  const Int read = Term::ToInt();
  return type == ElementType::kBool ? read.AsSize() : read;
}

Ints Operand::ToInts() const {
  if (std::optional<Ints> known = KnownInts()) return *std::move(known);
  const std::optional<int64_t> count = ElementCount();
  if (!count) NotKnown("the length of an input");
  constexpr int64_t kMaxLength = 1 << 16;
  if (*count > kMaxLength) Misfit("an input has too many elements: ", *count);
  const Term vector = HasRank(1) ? Term(*this) : Flatten();
  Ints elements;
  for (int64_t i = 0; i < *count; ++i)
    elements.push_back(vector.At(0, i).ToInt());
  return elements;
}

Argument Operand::Item() const {
  if (std::optional<core::Value> number = KnownNumber()) return *number;
  if (ints && ints->size() == 1) return ints->front();
  return Term::Item();
}

Ints UnknownSizes(int64_t rank) {
  if (rank < 0) Misfit("an input has too few dimensions");
  if (rank > kMaxRank)
    Unsupported("a tensor can have at most ", kMaxRank, " dimensions");
  Ints sizes(rank, Int::Unknown());
  return sizes;
}

Operand ConstantOperand(Emitter& emitter, const core::Value& tensor,
                        ElementType type) {
  const core::Dims& sizes = tensor.tensor()->sizes;
  return {emitter.TermOf(tensor),
          type != ElementType::kUndefined
              ? type
              : ElementTypeOf(tensor.tensor()->dtype),
          Ints(sizes.begin(), sizes.end())};
}

Operand IntsOperand(Emitter& emitter, const Ints& elements, const Ints& shape,
                    ElementType type) {
  Term tensor;
  if (elements.size() <= 1) {
    tensor = emitter.Full(shape, elements.empty() ? Int(0) : elements[0],
                          DTypeOf(type));
  } else {
    tensor = emitter.Call("aten::tensor", {elements, DTypeOf(type)});
    if (shape.size() != 1) tensor = tensor.Reshape(shape);
  }
  Operand operand(tensor, type, shape);
  if (tensor.constant() == nullptr) operand.ints = elements;
  return operand;
}

Int RankOf(const Operand& tensor) {
  if (tensor.shape) return tensor.rank();
  Emitter& emitter = tensor.emitter();
  return {emitter, graph::Builder(emitter.block()).Dim(tensor.var()), true};
}

Operand Measured(Operand operand) {
  if (const core::Tensor* const tensor = operand.constant())
    operand.shape = Ints(tensor->sizes.begin(), tensor->sizes.end());
  if (!operand.shape) return operand;
  Ints measured = UnknownSizes(operand.rank());
  for (int dim = 0; dim < operand.rank(); ++dim) {
    // A negative size means that the operator will fail.
    const Int size = operand.Size(dim).AsSize();
    measured[dim] = size.is_size() ? size : operand.Term::Size(dim);
  }
  operand.shape = std::move(measured);
  return operand;
}

void DeclareType(const Operand& operand) {
  graph::Var* const var = operand.var();
  if (operand.is_sequence || !operand.shape || var->producer() == nullptr ||
      var->producer()->op == nullptr || var->declared_type)
    return;
  std::vector<graph::Size> sizes;
  for (const Int& size : *operand.shape)
    sizes.push_back(graph::Size::Number(size.number().value_or(-1)));
  var->declared_type = graph::Type::Tensor(SetOf(operand.dtype()), sizes);
}

Operand Common(const Operand& a, const Operand& b) {
  Operand common({}, a.type != ElementType::kUndefined ? a.type : b.type);
  if (a.shape && b.shape && a.shape->size() == b.shape->size()) {
    common.shape = a.shape;
    for (size_t dim = 0; dim < a.shape->size(); ++dim) {
      if (!(*a.shape)[dim].IsSame((*b.shape)[dim]))
        (*common.shape)[dim] = Int::Unknown();
    }
  }
  common.is_sequence = a.is_sequence || b.is_sequence;
  if (a.item_rank == b.item_rank || b.item_rank == Operand::kNoItems) {
    common.item_rank = a.item_rank;
  } else if (a.item_rank == Operand::kNoItems) {
    common.item_rank = b.item_rank;
  }
  return common;
}

Operand Like(const Operand& model, const Term& term) {
  Operand operand(term, model.type, model.shape);
  operand.is_sequence = model.is_sequence;
  operand.item_rank = model.item_rank;
  return Measured(std::move(operand));
}

}  // namespace whittle::compiler::onnx

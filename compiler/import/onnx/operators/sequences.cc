// Sequences, which are lists of tensors that are never written to, and
// optionals.

#include <utility>
#include <vector>

#include "compiler/graph/builder.h"
#include "compiler/import/onnx/operators/families.h"

namespace whittle::compiler::onnx {
namespace {

// Beyond this, a sequence is a list at run time.
constexpr int64_t kMaxKnownItems = 256;

const Operand& SequenceOf(const NodeCall& c) {
  if (!c.input(0).is_sequence) Damaged("its input is not a sequence");
  return c.input(0);
}

// A sequence of tensors like this one, as yet without a variable.
Operand SequenceLike(const Operand& item) {
  Operand sequence({}, item.type);
  sequence.is_sequence = true;
  if (item.shape) sequence.item_rank = item.rank();
  return sequence;
}

void ReturnItems(NodeCall& c, const Operand& model, std::vector<Term> items) {
  Operand sequence = Like(model, c.emitter.NewList(items));
  if (std::ssize(items) <= kMaxKnownItems) sequence.items = std::move(items);
  c.ReturnOperand(std::move(sequence));
}

Int LengthOf(const Operand& sequence) {
  if (sequence.items) return std::ssize(*sequence.items);
  return {sequence.emitter(), sequence.Call("aten::len.t").var(), true};
}

// From the front. `slack` is 1 if the end of the sequence is a position too.
Int PositionIn(const Operand& sequence, const Int& given, int slack) {
  const Int length = LengthOf(sequence);
  const Int position = given + Less(given, 0) * length;
  sequence.emitter().Require(
      Less(-1, position) * Less(position, length + slack),
      "a position is outside its sequence");
  return position;
}

void SequenceEmpty(NodeCall& c) {
  Operand model = SequenceLike({{}, c.Type("dtype", ElementType::kFloat)});
  model.item_rank = Operand::kNoItems;
  ReturnItems(c, model, {});
}

void SequenceConstruct(NodeCall& c) {
  Operand model = SequenceLike(c.input(0));
  for (const Operand& item : c.inputs)
    model = Common(model, SequenceLike(item));
  ReturnItems(c, model, {c.inputs.begin(), c.inputs.end()});
}

void SequenceInsert(NodeCall& c) {
  const Operand& sequence = SequenceOf(c);
  const Operand model = Common(SequenceLike(c.input(1)), sequence);
  const Int position = c.has(2) ? PositionIn(sequence, c.input(2).ToInt(), 1)
                                : LengthOf(sequence);
  if (sequence.items && position.number()) {
    std::vector<Term> items = *sequence.items;
    items.insert(items.begin() + *position.number(), c.input(1));
    return ReturnItems(c, model, std::move(items));
  }
  const Term item = c.emitter.NewList({c.input(1)});
  if (!c.has(2))
    return c.ReturnOperand(Like(model, sequence.Call("aten::add.t", {item})));
  c.ReturnOperand(Like(
      model,
      sequence.Call("aten::slice.t", {0, position})
          .Call("aten::add.t", {item})
          .Call("aten::add.t", {sequence.Call("aten::slice.t", {position})})));
}

void SequenceErase(NodeCall& c) {
  const Operand& sequence = SequenceOf(c);
  const Int position =
      PositionIn(sequence, c.has(1) ? c.input(1).ToInt() : -1, 0);
  c.ReturnOperand(Like(
      sequence, sequence.Call("aten::slice.t", {0, position})
                    .Call("aten::add.t",
                          {sequence.Call("aten::slice.t", {position + 1})})));
}

std::optional<Ints> ItemShape(const Operand& sequence, int more_axes = 0) {
  if (sequence.item_rank < 0) return std::nullopt;
  return UnknownSizes(sequence.item_rank + more_axes);
}

void SequenceAt(NodeCall& c) {
  const Operand& sequence = SequenceOf(c);
  const Int index = c.input(1).ToInt();
  const Term item =
      sequence.items && index.number()
          ? (*sequence.items)[*PositionIn(sequence, index, 0).number()]
          : sequence.Call("aten::__getitem__.t", {index});
  std::optional<Ints> shape = ItemShape(sequence);
  if (const graph::Var* var = item.var();
      shape && var->declared_type &&
      var->declared_type->sizes.size() == shape->size()) {
    for (size_t dim = 0; dim < shape->size(); ++dim) {
      const graph::Size size = var->declared_type->sizes[dim];
      if (size.is_number()) (*shape)[dim] = size.number();
    }
  }
  c.ReturnOperand({item, sequence.type, shape});
}

void SequenceLength(NodeCall& c) {
  c.ReturnOperand(IntsOperand(c.emitter, {LengthOf(SequenceOf(c))}, {}));
}

void ConcatFromSequence(NodeCall& c) {
  const Operand& sequence = SequenceOf(c);
  const bool stacks = c.Flag("new_axis");
  c.ReturnOperand(
      {c.emitter.Call(stacks ? "aten::stack" : "aten::cat",
                      {sequence.items ? Argument(*sequence.items) : sequence,
                       c.Integer("axis")}),
       sequence.type, ItemShape(sequence, stacks ? 1 : 0)});
}

// The lengths of the parts, if their number is fixed and small.
std::optional<Ints> PartLengths(const NodeCall& c, const Int& total) {
  if (c.has(1) && c.input(1).rank() > 0) {
    if (c.input(1).ElementCount().value_or(INT64_MAX) > kMaxKnownItems)
      return std::nullopt;
    return c.input(1).ToInts();
  }
  const Int length = c.has(1) ? c.input(1).ToInt() : 1;
  if (!NumbersOf({length, total}) || *length.number() < 1 ||
      *total.number() / *length.number() > kMaxKnownItems)
    return std::nullopt;
  Ints lengths;
  for (int64_t left = *total.number(); left > 0; left -= *length.number())
    lengths.push_back(Min(left, length));
  return lengths;
}

void SplitToSequence(NodeCall& c) {
  const Operand& x = c.input(0);
  const int64_t axis = c.Integer("axis");
  const bool drops_axis = !c.has(1) && !c.Flag("keepdims");
  Operand model = SequenceLike(x);
  if (drops_axis && x.shape) model.item_rank = x.rank() - 1;
  if (const std::optional<Ints> lengths = PartLengths(c, x.Size(axis))) {
    std::vector<Term> items;
    Int start = 0;
    for (const Int& length : *lengths) {
      Operand item(
          drops_axis ? x.At(axis, start) : x.Narrow(axis, start, length),
          x.type, x.shape);
      if (x.shape) {
        (*item.shape)[x.Axis(axis)] = length;
        if (drops_axis) item.shape->erase(item.shape->begin() + x.Axis(axis));
      }
      DeclareType(item);
      items.push_back(item);
      start = start + length;
    }
    return ReturnItems(c, model, std::move(items));
  }
  c.ReturnOperand(Like(
      model,
      drops_axis ? x.Call("aten::unbind.int", {axis})
      : c.has(1) && c.input(1).rank() > 0
          ? x.Call("aten::split_with_sizes", {ListOfInts(c.input(1)), axis})
          : x.Call("aten::split.Tensor",
                   {c.has(1) ? c.input(1).ToInt() : 1, axis})));
}

void Optional(NodeCall& c) {
  if (c.has(0)) return c.ReturnOperand(c.input(0));
  Operand nothing = c.Get("type").tensor;
  static_cast<Term&>(nothing) = c.emitter.TermOf(std::nullopt);
  c.ReturnOperand(nothing);
}

Int HasElement(const NodeCall& c) {
  if (!c.has(0)) return 0;
  graph::Var* const var = c.input(0).var();
  if (var->constant() != nullptr) return var->constant()->is_none() ? 0 : 1;
  graph::Builder builder(c.emitter.block());
  return c.emitter.ConditionOf(
      builder.Add(graph::NodeKind::kIsNot, {var, builder.None()})->output());
}

void OptionalHasElement(NodeCall& c) {
  c.ReturnOperand(
      IntsOperand(c.emitter, {HasElement(c)}, {}, ElementType::kBool));
}

void OptionalGetElement(NodeCall& c) {
  c.emitter.Require(HasElement(c), "an optional has no element");
  c.ReturnOperand(c.input(0));
}

constexpr Handler kHandlers[] = {
    {"ConcatFromSequence", ConcatFromSequence},
    {"Optional", Optional},
    {"OptionalGetElement", OptionalGetElement},
    {"OptionalHasElement", OptionalHasElement},
    {"SequenceAt", SequenceAt},
    {"SequenceConstruct", SequenceConstruct},
    {"SequenceEmpty", SequenceEmpty},
    {"SequenceErase", SequenceErase},
    {"SequenceInsert", SequenceInsert},
    {"SequenceLength", SequenceLength},
    {"SplitToSequence", SplitToSequence},
};

}  // namespace

Handlers SequenceHandlers() { return kHandlers; }

}  // namespace whittle::compiler::onnx

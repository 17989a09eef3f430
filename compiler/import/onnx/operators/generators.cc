// Constants, ranges and random numbers.

#include "compiler/graph/constants.h"
#include "compiler/import/onnx/operators/families.h"

namespace whittle::compiler::onnx {
namespace {

void Constant(NodeCall& c) {
  if (c.attributes.size() != 1) Damaged("it needs just one value");
  const auto& [name, value] = *c.attributes.begin();
  if (value.tensor) return c.ReturnOperand(value.tensor);
  const bool is_list = name.ends_with("s");
  if (name.starts_with("value_int")) {
    const Ints ints = c.Integers(name);
    const Ints shape = is_list ? Ints{std::ssize(ints)} : Ints();
    return c.ReturnOperand(IntsOperand(c.emitter, ints, shape));
  }
  if (!name.starts_with("value_float"))
    Unsupported("Whittle has no tensors of strings");
  c.ReturnOperand(ConstantOperand(
      c.emitter, is_list
                     ? graph::TensorOf(DType::kFloat32,
                                       {std::ssize(value.reals)}, value.reals)
                     : graph::TensorOf(DType::kFloat32, {}, {c.Real(name)})));
}

void ConstantOfShape(NodeCall& c) {
  const Operand fill = c.Has("value")
                           ? c.Get("value").tensor
                           : Operand(c.emitter.Full({}, 0, DType::kFloat32),
                                     ElementType::kFloat);
  if (!fill.KnownNumber()) Damaged("its value must have one element");
  if (!c.input(0).ElementCount()) {
    return c.ReturnOperand(
        {c.emitter.Call("aten::full",
                        {ListOfInts(c.input(0)), fill.Item(), fill.dtype()}),
         fill.type});
  }
  const Ints shape = c.input(0).ToInts();
  c.ReturnOperand(
      {c.emitter.Full(shape, fill.Item(), fill.dtype()), fill.type, shape});
}

void EyeLike(NodeCall& c) {
  const Operand& x = c.input(0);
  const ElementType type = c.Type("dtype", x.type);
  const Term column =
      c.emitter.Range(0, x.Size(0)).Unsqueeze(1) + c.Integer("k");
  c.ReturnOperand(
      {column.With("aten::eq", c.emitter.Range(0, x.Size(1))).To(DTypeOf(type)),
       type, Ints{x.Size(0), x.Size(1)}});
}

void Range(NodeCall& c) {
  const Operand& start = c.input(0);
  Int length = Int::Unknown();
  if (start.KnownInts() && c.input(1).KnownInts() && c.input(2).KnownInts()) {
    const Int span = c.input(1).ToInt() - start.ToInt();
    const Int step = c.input(2).ToInt();
    if (span.is_size() && step.is_size() && step.number())
      length = CeilDiv(span, step);
  }
  c.ReturnOperand({c.emitter.Call("aten::arange.start_step",
                                  {start.Item(), c.input(1).Item(),
                                   c.input(2).Item(), start.dtype()}),
                   start.type, Ints{length}});
}

// The attribute `seed` is passed over: the numbers are not ONNX Runtime's
// anyway.
void ReturnRandom(NodeCall& c, const std::string& name, double factor,
                  double offset) {
  const Operand& like = c.optional(0);
  const ElementType type =
      c.Type("dtype", like ? like.type : ElementType::kFloat);
  Term y = like ? like.Call(name + "_like", {DTypeOf(type)})
                : c.emitter.Call(name, {c.Integers("shape"), DTypeOf(type)});
  if (factor != 1) y = y * factor;
  if (offset != 0) y = y + offset;
  c.ReturnOperand({y, type, like ? like.shape : c.Integers("shape")});
}

void RandomNormal(NodeCall& c) {
  ReturnRandom(c, "aten::randn", c.Real("scale"), c.Real("mean"));
}

void RandomUniform(NodeCall& c) {
  ReturnRandom(c, "aten::rand", c.Real("high") - c.Real("low"), c.Real("low"));
}

void Bernoulli(NodeCall& c) {
  const Operand& p = c.input(0);
  const ElementType type = c.Type("dtype", p.type);
  c.ReturnOperand({p.Call("aten::bernoulli").To(DTypeOf(type)), type, p.shape});
}

void Multinomial(NodeCall& c) {
  c.Return(c.input(0)
               .Call("aten::softmax.int", {-1})
               .Call("aten::multinomial",
                     {c.Integer("sample_size"), /*replacement=*/true})
               .To(DTypeOf(c.Type("dtype", ElementType::kInt32))));
}

constexpr Handler kHandlers[] = {
    {"Bernoulli", Bernoulli},
    {"Constant", Constant},
    {"ConstantOfShape", ConstantOfShape},
    {"EyeLike", EyeLike},
    {"Multinomial", Multinomial},
    {"RandomNormal", RandomNormal},
    {"RandomNormalLike", RandomNormal},
    {"RandomUniform", RandomUniform},
    {"RandomUniformLike", RandomUniform},
    {"Range", Range},
};

}  // namespace

Handlers GeneratorHandlers() { return kHandlers; }

}  // namespace whittle::compiler::onnx

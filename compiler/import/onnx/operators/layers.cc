// Convolutions and matrix products.

#include <string>

#include "absl/strings/str_replace.h"
#include "compiler/import/onnx/operators/families.h"
#include "compiler/import/onnx/support/windows.h"

namespace whittle::compiler::onnx {
namespace {

void Conv(NodeCall& c) {
  c.ReturnOperand(Convolved(c, c.input(0), c.input(1), c.optional(2)));
}

void ConvTranspose(NodeCall& c) {
  const Operand& x = c.input(0);
  const Operand& weight = c.input(1);
  Window window(c, KernelOf(c, weight));
  const int rank = window.rank();
  const AutoPad mode = AutoPadOf(c);
  Ints extra = c.Integers("output_padding");
  if (extra.empty()) extra.assign(rank, 0);
  const Ints given = c.Integers("output_shape");
  if (std::ssize(extra) != rank || (!given.empty() && std::ssize(given) < rank))
    Damaged("its lists differ in length");

  const int64_t groups = c.Integer("group");
  Ints shape = {x.Size(0), weight.Size(1) * groups};
  bool is_plain = true;
  for (int axis = 0; axis < rank; ++axis) {
    const Int& stride = window.strides[axis];
    const Int beyond = window.Extent(axis) + extra[axis] - stride;
    const Int spread = x.Size(2 + axis) * stride;
    if (!given.empty() || mode >= AutoPad::kSameUpper) {
      // A negative total adds to the end.
      const Int total =
          given.empty() ? Max(beyond, 0)
                        : spread + beyond - given[given.size() - rank + axis];
      const Int half = FloorDiv(Max(total, 0), 2);
      window.before[axis] =
          mode == AutoPad::kSameUpper ? half : Max(total, 0) - half;
      window.after[axis] = total - window.before[axis];
    } else if (mode == AutoPad::kValid) {
      window.before[axis] = window.after[axis] = 0;
    }
    shape.push_back(spread +
                    (beyond - window.before[axis] - window.after[axis]));
    // What is left to add at the end, when both ends are cropped alike.
    extra[axis] = extra[axis] + window.before[axis] - window.after[axis];
    is_plain =
        is_plain && extra[axis].is_size() && Less(extra[axis], stride).Is(1);
  }

  const std::string name =
      window.Operator("aten::conv_transpose", rank > 1 ? ".input" : "");
  if (is_plain) {
    return c.ReturnOperand(
        {x.Call(name, {weight, c.optional(2), window.strides, window.before,
                       extra, groups, window.dilations}),
         x.type, shape});
  }
  const Ints zeros(rank, 0);
  Ints before;
  Ints after;
  for (int axis = 0; axis < rank; ++axis) {
    before.push_back(0 - window.before[axis]);
    after.push_back(extra[axis] - window.before[axis]);
  }
  Term y = Padded(x.Call(name, {weight, std::nullopt, window.strides, zeros,
                                zeros, groups, window.dilations}),
                  before, after);
  if (c.has(2)) y = y + c.input(2).Reshape(Joined({-1}, Ints(rank, 1)));
  c.ReturnOperand({y, x.type, shape});
}

// Adds each column's elements to where an image's windows would have them.
void Col2Im(NodeCall& c) {
  const Operand& columns = c.input(0);
  const Ints image = c.input(1).ToInts();
  const Window window(c, c.input(2).ToInts());
  const int rank = window.rank();
  if (std::ssize(image) != rank) Misfit("its shapes differ in length");
  Ints padded;
  for (int axis = 0; axis < rank; ++axis)
    padded.push_back(image[axis] + window.before[axis] + window.after[axis]);
  const Term places =
      Unfolded(c.emitter.Range(0, Product(padded)).Reshape(padded), window, 0)
          .Reshape({-1, Product(window.kernel)})
          .Transpose(0, 1)
          .Flatten();
  const Ints planes = {columns.Size(0),
                       FloorDiv(columns.Size(1), Product(window.kernel))};
  Term y = c.emitter.Full(Joined(planes, {Product(padded)}), 0, columns.dtype())
               .Call("aten::index_add",
                     {2, places, columns.Reshape(Joined(planes, {-1}))})
               .Reshape(Joined(planes, padded));
  for (int axis = 0; axis < rank; ++axis)
    y = y.Narrow(2 + axis, window.before[axis], image[axis]);
  c.ReturnOperand({y, columns.type, Joined(planes, image)});
}

void MatMul(NodeCall& c) { c.Return(Multiplied(c.input(0), c.input(1))); }

void Gemm(NodeCall& c) {
  c.ReturnOperand(GemmOf(c, c.input(0), c.input(1), c.optional(2)));
}

void Einsum(NodeCall& c) {
  const std::string equation =
      absl::StrReplaceAll(c.String("equation"), {{" ", ""}});
  const Operand& first = c.input(0);
  const Term y = c.emitter.Call(
      "aten::einsum",
      {equation.c_str(), std::vector<Term>(c.inputs.begin(), c.inputs.end())});
  c.Return(IsFloating(first.type) ? y : y.To(first.dtype()));
}

void Det(NodeCall& c) { c.Return(c.input(0).Call("aten::linalg_det")); }

constexpr Handler kHandlers[] = {
    {"Col2Im", Col2Im}, {"Conv", Conv},     {"ConvTranspose", ConvTranspose},
    {"Det", Det},       {"Einsum", Einsum}, {"Gemm", Gemm},
    {"MatMul", MatMul},
};

}  // namespace

Ints KernelOf(const NodeCall& c, const Operand& weight) {
  return weight.shape || !c.Has("kernel_shape") ? Part(weight.sizes(), 2)
                                                : c.Integers("kernel_shape");
}

Operand Convolved(const NodeCall& c, const Operand& x, const Operand& weight,
                  const Term& bias) {
  const Window window = Window::Over(c, x, KernelOf(c, weight));
  const bool pads_itself = window.is_symmetric();
  const Term y =
      (pads_itself ? x.term() : Padded(x, window.before, window.after))
          .Call(window.Operator("aten::conv"),
                {weight, bias, window.strides,
                 pads_itself ? window.before : Ints(window.rank(), 0),
                 window.dilations, c.Integer("group", 1)});
  return {y, x.type,
          Joined({x.Size(0), weight.Size(0)}, window.OutputSizes(x))};
}

Term Multiplied(const Operand& a, const Operand& b) {
  if (const Term weight = TransposedQuantizedWeight(b))
    return a.Call("aten::linear", {weight});
  return a.Call("aten::matmul", {b});
}

Operand GemmOf(const NodeCall& c, const Operand& a, const Operand& b,
               const Operand& addend) {
  const bool transposes_b = c.Flag("transB");
  const Ints shape = {a.Size(c.Flag("transA") ? 1 : 0),
                      b.Size(transposes_b ? 0 : 1)};
  const Term rows = c.Flag("transA") ? a.Transpose(0, 1) : a.term();
  Term weight = transposes_b ? b.term() : TransposedQuantizedWeight(b);
  if (!weight) weight = b.Transpose(0, 1);
  const double alpha = c.Real("alpha", 1);
  const double beta = addend ? c.Real("beta", 1) : 0;
  const bool is_bias = alpha == 1 && beta == 1 && addend.shape &&
                       (AreSame(*addend.shape, {shape[1]}) ||
                        AreSame(*addend.shape, {1, shape[1]}));
  if (is_bias) {
    const Term bias = addend.HasRank(1) ? addend.term() : addend.At(0, 0);
    return {rows.Call("aten::linear", {weight, bias}), a.type, shape};
  }
  Term y = rows.Call("aten::linear", {weight});
  if (alpha != 1) y = y * alpha;
  if (beta != 0) y = y + (beta == 1 ? addend.term() : addend * beta);
  return {IsFloating(a.type) ? y : y.To(a.dtype()), a.type, shape};
}

Handlers LayerHandlers() { return kHandlers; }

}  // namespace whittle::compiler::onnx

// Reductions, scans along an axis, and sorting.

#include <algorithm>
#include <cmath>

#include "compiler/import/onnx/operators/families.h"

namespace whittle::compiler::onnx {
namespace {

// What the Reduce operators share.
class Reduction {
 public:
  explicit Reduction(NodeCall& c)
      : c_(c),
        x_(c.input(0)),
        axes_(c.Integers("axes", 1)),
        keeps_(c.Flag("keepdims")),
        is_noop_(axes_.empty() && c.Flag("noop_with_empty_axes")) {
    if (is_noop_ || (axes_.empty() && !keeps_ && !x_.shape)) return;
    for (int dim = 0, all = axes_.empty() ? x_.rank() : 0; dim < all; ++dim)
      axes_.emplace_back(dim);
  }

  // Integers keep their dtype, and the operator's rounding is toward zero.
  Term Reals() const {
    return IsFloating(x_.type) ? x_.term() : x_.To(DType::kFloat64);
  }
  void ReturnReals(const Term& y) {
    Return(IsFloating(x_.type) ? y : y.To(x_.dtype()));
  }

  // No axes stand for all of them in PyTorch too.
  Term Over(const Term& terms, const char* name) const {
    return is_noop_ ? terms : terms.Call(name, {axes_, keeps_});
  }

  Term Sum(const Term& terms) const {
    if (is_noop_ || IsFloating(x_.type))
      return Over(terms, "aten::sum.dim_IntList");
    return terms.Call("aten::sum.dim_IntList", {axes_, keeps_, x_.dtype()});
  }

  Term Norm(const Term& terms) const {
    if (is_noop_) return terms.Call("aten::abs");
    return terms.Call("aten::linalg_vector_norm", {2, axes_, keeps_});
  }

  // PyTorch has no greatest element of nothing.
  Term Extreme(bool greatest) const {
    if (x_.ElementCount() != 0)
      return Over(x_, greatest ? "aten::amax" : "aten::amin");
    const Argument identity = IsFloating(x_.type)
                                  ? Argument(greatest ? -HUGE_VAL : HUGE_VAL)
                              : greatest ? RangeOf(x_.type).first
                                         : RangeOf(x_.type).second;
    return Sum(x_).Call("aten::full_like", {identity});
  }

  // PyTorch multiplies along one axis at a time.
  Term Product() const {
    if (is_noop_) return x_;
    if (axes_.empty()) return x_.Call("aten::prod", {x_.dtype()});
    Term product = x_;
    for (const Int& axis : axes_)
      product = product.Call("aten::prod.dim_int", {axis, true, x_.dtype()});
    return keeps_ ? product : product.Call("aten::squeeze.dims", {axes_});
  }

  // Whether it covers just the height and the width of images.
  bool IsOverPlanes() const {
    return x_.HasRank(4) && axes_.size() == 2 && NumbersOf(axes_) &&
           std::ranges::is_permutation(
               Ints{x_.Axis(axes_[0]), x_.Axis(axes_[1])}, Ints{2, 3},
               &Int::IsSame);
  }

  void Return(const Term& y) {
    if (is_noop_) return c_.Return(y, x_.shape);
    if (axes_.empty()) return c_.Return(y, Ints());
    if (!x_.shape) return c_.Return(y);
    c_.Return(y, UnknownSizes(x_.rank() - (keeps_ ? 0 : std::ssize(axes_))));
  }

 private:
  NodeCall& c_;
  const Operand& x_;
  Ints axes_;
  bool keeps_;
  bool is_noop_;
};

void ReduceSum(NodeCall& c) {
  Reduction r(c);
  r.Return(r.Sum(c.input(0)));
}

void ReduceSumSquare(NodeCall& c) {
  Reduction r(c);
  r.Return(r.Sum(c.input(0) * c.input(0)));
}

void ReduceL1(NodeCall& c) {
  Reduction r(c);
  r.Return(r.Sum(c.input(0).Call("aten::abs")));
}

void ReduceL2(NodeCall& c) {
  Reduction r(c);
  r.ReturnReals(r.Norm(r.Reals()));
}

void ReduceMean(NodeCall& c) {
  Reduction r(c);
  // This is how torch.export's exporter writes a global average pool.
  if (c.input(0).type == ElementType::kFloat && r.IsOverPlanes() &&
      c.Flag("keepdims") && c.input(0).Size(2).number() > 0 &&
      c.input(0).Size(3).number() > 0)
    return c.ReturnOperand(GloballyAveraged(c.input(0)));
  r.ReturnReals(r.Over(r.Reals(), "aten::mean.dim"));
}

void ReduceLogSum(NodeCall& c) {
  Reduction r(c);
  r.ReturnReals(r.Sum(c.input(0)).Call("aten::log"));
}

void ReduceLogSumExp(NodeCall& c) {
  Reduction r(c);
  r.ReturnReals(r.Over(r.Reals(), "aten::logsumexp"));
}

template <bool kGreatest>
void ReduceExtreme(NodeCall& c) {
  Reduction r(c);
  r.Return(r.Extreme(kGreatest));
}

void ReduceProd(NodeCall& c) {
  Reduction r(c);
  r.Return(r.Product());
}

template <bool kGreatest>
void ArgExtreme(NodeCall& c) {
  const Operand& x = c.input(0);
  const Int axis = c.Integer("axis");
  const bool from_end = c.Flag("select_last_index");
  const Term index = (from_end ? x.Flip(axis) : x.term())
                         .Call(kGreatest ? "aten::argmax" : "aten::argmin",
                               {axis, c.Flag("keepdims")});
  c.Return(from_end ? index.Call("aten::rsub.Scalar", {x.Size(axis) - 1})
                    : index);
}

void Accumulate(NodeCall& c, const char* name, int identity) {
  const Operand& x = c.input(0);
  const Int axis = c.input(1).ToInt();
  Term terms = c.Flag("reverse") ? x.Flip(axis) : x.term();
  if (c.Flag("exclusive")) {
    const Term first = terms.Call("aten::slice.Tensor", {axis, 0, 1});
    terms = c.emitter.Cat({first.Call("aten::full_like", {identity}),
                           terms.Call("aten::slice.Tensor", {axis, 0, -1})},
                          axis);
  }
  const Term totals = terms.Call(name, {axis, x.dtype()});
  c.Return(c.Flag("reverse") ? totals.Flip(axis) : totals);
}

void CumSum(NodeCall& c) { Accumulate(c, "aten::cumsum", 0); }
void CumProd(NodeCall& c) { Accumulate(c, "aten::cumprod", 1); }

void TopK(NodeCall& c) {
  const Operand& x = c.input(0);
  const Int k = c.has(1) ? c.input(1).ToInt() : c.Integer("k");
  const int64_t axis = c.Integer("axis");
  std::optional<Ints> shape = x.shape;
  if (shape) (*shape)[x.Axis(axis)] = k;
  const std::vector<Term> top =
      x.CallForAll("aten::topk", {k, axis, c.Integer("largest", 1) != 0});
  c.ReturnOperand({top[0], x.type, shape});
  c.ReturnOperand({top[1], ElementType::kInt64, shape});
}

void Unique(NodeCall& c) {
  const Operand& x = c.input(0);
  const Int axis = c.Integer("axis");
  const std::vector<Term> unique =
      (c.Has("axis") ? x.term() : x.Reshape({-1}))
          .CallForAll("aten::unique_dim", {axis, true, true, true});
  Term values = unique[0];
  Term inverse = unique[1];
  Term counts = unique[2];
  Term first = counts.Call("aten::scatter_reduce.two",
                           {0, inverse, c.emitter.Range(0, inverse.Size(0)),
                            "amin", /*include_self=*/false});
  if (!c.Flag("sorted")) {
    const Term order = first.Call("aten::argsort");
    values = values.Call("aten::index_select", {axis, order});
    first = first.Call("aten::index_select", {0, order});
    counts = counts.Call("aten::index_select", {0, order});
    inverse =
        order.Call("aten::argsort").Call("aten::index_select", {0, inverse});
  }
  c.Return(values);
  for (const Term& list : {first, inverse, counts})
    c.ReturnOperand({list, ElementType::kInt64, UnknownSizes(1)});
}

constexpr Handler kHandlers[] = {
    {"ArgMax", ArgExtreme<true>},
    {"ArgMin", ArgExtreme<false>},
    {"CumProd", CumProd},
    {"CumSum", CumSum},
    {"ReduceL1", ReduceL1},
    {"ReduceL2", ReduceL2},
    {"ReduceLogSum", ReduceLogSum},
    {"ReduceLogSumExp", ReduceLogSumExp},
    {"ReduceMax", ReduceExtreme<true>},
    {"ReduceMean", ReduceMean},
    {"ReduceMin", ReduceExtreme<false>},
    {"ReduceProd", ReduceProd},
    {"ReduceSum", ReduceSum},
    {"ReduceSumSquare", ReduceSumSquare},
    {"TopK", TopK},
    {"Unique", Unique},
};

}  // namespace

Handlers ReductionHandlers() { return kHandlers; }

}  // namespace whittle::compiler::onnx

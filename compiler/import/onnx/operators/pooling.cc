// Pools. Where PyTorch's operator lacks a kind of padding, the input is padded
// first.

#include <cmath>

#include "compiler/import/onnx/operators/families.h"
#include "compiler/import/onnx/support/windows.h"

namespace whittle::compiler::onnx {
namespace {

struct Pool {
  Pool(const NodeCall& c, const Operand& x)
      : window(Window::Over(c, x, c.Integers("kernel_shape"))),
        rounds_up(c.Flag("ceil_mode")),
        zeros(window.rank(), 0),
        overhang(zeros) {
    for (int axis = 0; rounds_up && axis < window.rank(); ++axis) {
      // The last window must start before the padding at the end.
      const Int& stride = window.strides[axis];
      const Int reach = x.Size(2 + axis) + window.before[axis];
      const Int room = reach + (window.after[axis] - window.Extent(axis));
      const Int steps = CeilDiv(room, stride);
      overhang[axis] =
          Max((steps - 1 + Less(steps * stride, reach)) * stride - room, 0);
    }
    whole = window;
    for (int axis = 0; axis < window.rank(); ++axis)
      whole.after[axis] = window.after[axis] + overhang[axis];
    shape = Joined({x.Size(0), x.Size(1)}, whole.OutputSizes(x));
  }

  bool FitsPyTorch() const {
    for (int axis = 0; axis < window.rank(); ++axis) {
      if (!Less(window.kernel[axis], 2 * window.before[axis]).Is(0))
        return false;
    }
    return window.is_symmetric();
  }

  // Of an input that is padded already.
  Term Means(const Term& padded) const {
    if (AllAre(window.dilations, 1))
      return padded.Call(window.Operator("aten::avg_pool"),
                         {window.kernel, window.strides, zeros});
    Ints kernel_axes;
    for (int back = 1; back <= window.rank(); ++back)
      kernel_axes.emplace_back(-back);
    return Unfolded(padded, window, 2).Call("aten::mean.dim", {kernel_axes});
  }

  Window window;
  bool rounds_up;
  Ints zeros;
  Ints overhang;  // How far ceil_mode's last window goes past the padding.
  Window whole = window;  // With the overhang as padding.
  Ints shape;
};

// From positions in a padded plane to those in the whole input.
Term InputPositions(const NodeCall& c, Term in_plane, const Ints& before,
                    const Ints& after) {
  const Operand& x = c.input(0);
  const int rank = static_cast<int>(before.size());
  const Ints sizes = SpatialSizes(x, rank);
  const Ints planes = {x.Size(0), x.Size(1)};
  Term position = c.emitter.Range(0, Product(planes))
                      .Reshape(Joined(planes, Ints(rank, 1))) *
                  Product(sizes);
  if (!c.Flag("storage_order") && AllAre(Joined(before, after), 0))
    return position + in_plane;
  for (int axis = rank - 1; axis >= 0; --axis) {
    const Int padded = sizes[axis] + before[axis] + after[axis];
    const Int step = Product(c.Flag("storage_order") ? Part(sizes, 0, axis)
                                                     : Part(sizes, axis + 1));
    position = position +
               (in_plane.With("aten::remainder", padded) - before[axis]) * step;
    in_plane = in_plane.Call("aten::div.Scalar_mode", {padded, "floor"});
  }
  return position;
}

void MaxPool(NodeCall& c) {
  const Operand& x = c.input(0);
  const Pool pool(c, x);
  const Window& window = pool.window;
  const bool fits = pool.FitsPyTorch();
  const Ints& before = fits ? pool.zeros : window.before;
  const Ints& after = fits ? pool.zeros : pool.whole.after;
  const std::vector<Term> results =
      Padded(x, before, after,
             IsFloating(x.type) ? Argument(-HUGE_VAL) : RangeOf(x.type).first)
          .CallForAll(
              window.Operator("aten::max_pool",
                              c.Wants(1) ? "_with_indices" : ""),
              {window.kernel, window.strides, fits ? window.before : pool.zeros,
               window.dilations, fits && pool.rounds_up});
  c.ReturnOperand({results[0], x.type, pool.shape});
  if (c.Wants(1))
    c.ReturnOperand({InputPositions(c, results[1], before, after),
                     ElementType::kInt64, pool.shape});
}

void AveragePool(NodeCall& c) { c.ReturnOperand(Averaged(c, c.input(0))); }

double PowerOf(const NodeCall& c) {
  const auto p = static_cast<double>(c.Integer("p"));
  if (p <= 0) Damaged("its p must be positive");
  return p;
}

void LpPool(NodeCall& c) {
  const Operand& x = c.input(0);
  const Pool pool(c, x);
  const Term powers =
      x.Call("aten::abs").Call("aten::pow.Tensor_Scalar", {PowerOf(c)});
  const Term sums =
      pool.Means(Padded(powers, pool.whole.before, pool.whole.after)) *
      Product(pool.window.kernel);
  c.ReturnOperand({sums.Call("aten::pow.Tensor_Scalar", {1 / PowerOf(c)}),
                   x.type, pool.shape});
}

Ints SpatialAxes(const Operand& x) {
  if (x.rank() < 3) Misfit("its input has no spatial axis");
  Ints axes;
  for (int dim = 2; dim < x.rank(); ++dim) axes.emplace_back(dim);
  return axes;
}

void GlobalAveragePool(NodeCall& c) {
  c.ReturnOperand(GloballyAveraged(c.input(0)));
}

void GlobalMaxPool(NodeCall& c) {
  c.Return(c.input(0).Call("aten::amax", {SpatialAxes(c.input(0)), true}));
}

void GlobalLpPool(NodeCall& c) {
  c.Return(c.input(0).Call("aten::linalg_vector_norm",
                           {PowerOf(c), SpatialAxes(c.input(0)), true}));
}

// As in ONNX Runtime, the indices are positions in the output.
void MaxUnpool(NodeCall& c) {
  const Operand& x = c.input(0);
  const Window window(c, c.Integers("kernel_shape"));
  Ints shape = {x.Size(0), x.Size(1)};
  for (int axis = 0; axis < window.rank(); ++axis) {
    shape.push_back((x.Size(2 + axis) - 1) * window.strides[axis] +
                    window.kernel[axis] - window.before[axis] -
                    window.after[axis]);
  }
  if (c.has(2)) shape = c.input(2).ToInts();
  c.ReturnOperand(
      {c.emitter.Full({Product(shape)}, 0, x.dtype())
           .Call("aten::scatter.src", {0, c.input(1).Flatten(), x.Flatten()})
           .Reshape(shape),
       x.type, shape});
}

constexpr Handler kHandlers[] = {
    {"AveragePool", AveragePool},
    {"GlobalAveragePool", GlobalAveragePool},
    {"GlobalLpPool", GlobalLpPool},
    {"GlobalMaxPool", GlobalMaxPool},
    {"LpPool", LpPool},
    {"MaxPool", MaxPool},
    {"MaxUnpool", MaxUnpool},
};

}  // namespace

Operand Averaged(const NodeCall& c, const Operand& x) {
  const Pool pool(c, x);
  const Window& window = pool.window;
  const bool counts_padding = c.Flag("count_include_pad");
  if (pool.FitsPyTorch() && AllAre(window.dilations, 1)) {
    return {x.Call(window.Operator("aten::avg_pool"),
                   {window.kernel, window.strides, window.before,
                    pool.rounds_up, counts_padding}),
            x.type, pool.shape};
  }
  const Term ones = c.emitter.Full(
      Joined({1, 1}, SpatialSizes(x, window.rank())), 1, x.dtype());
  const Term counted =
      Padded(Padded(ones, window.before, window.after, counts_padding ? 1 : 0),
             pool.zeros, pool.overhang);
  return {pool.Means(Padded(x, window.before, pool.whole.after)) /
              pool.Means(counted),
          x.type, pool.shape};
}

Operand GloballyAveraged(const Operand& x) {
  const Ints axes = SpatialAxes(x);
  const Ints ones(axes.size(), 1);
  return {axes.size() == 2 ? x.Call("aten::adaptive_avg_pool2d", {ones})
                           : x.Call("aten::mean.dim", {axes, true}),
          x.type, Joined(Part(x.sizes(), 0, 2), ones)};
}

Handlers PoolingHandlers() { return kHandlers; }

}  // namespace whittle::compiler::onnx

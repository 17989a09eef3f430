// Gathering and scattering by tensors of indices.

#include <algorithm>
#include <vector>

#include "compiler/graph/constants.h"
#include "compiler/import/onnx/operators/families.h"

namespace whittle::compiler::onnx {
namespace {

bool HasNoNegatives(const Operand& indices) {
  return indices.constant() != nullptr &&
         std::ranges::all_of(graph::ElementsOf(*indices.constant()),
                             [](double index) { return index >= 0; });
}

Term FromFront(const Term& indices, const Int& size) {
  return indices.With("aten::lt", 0).Where(indices + size, indices);
}

// ONNX counts negative indices from the end, and PyTorch's gather refuses them.
Term IndicesFor(const Operand& indices, const Int& size) {
  const Term wide = indices.To(DType::kInt64);
  return HasNoNegatives(indices) ? wide : FromFront(wide, size);
}

void Gather(NodeCall& c) {
  const Operand& x = c.input(0);
  const Operand& indices = c.input(1);
  const int64_t axis = c.Integer("axis");
  if (indices.HasRank(0) && indices.KnownInts())
    return c.Return(x.At(axis, indices.ToInt()));
  if (indices.HasRank(1) && HasNoNegatives(indices))
    return c.Return(x.Call("aten::index_select", {axis, indices}));
  std::vector<Term> by_axis(
      x.shape || axis < 0 || axis > kMaxRank ? x.Axis(axis) : axis);
  by_axis.push_back(indices);
  c.Return(x.Call("aten::index.Tensor", {by_axis}));
}

void GatherElements(NodeCall& c) {
  const Int axis = c.Integer("axis");
  c.Return(
      c.input(0).Call("aten::gather",
                      {axis, IndicesFor(c.input(1), c.input(0).Size(axis))}),
      c.input(1).shape);
}

// One tensor for each item of the indices' last axis.
std::vector<Term> Coordinates(const Operand& indices) {
  const int64_t count = indices.FixedSize(-1);
  if (count < 1 || count > kMaxRank)
    Misfit("its indices have ", count, " coordinates");
  std::vector<Term> coordinates;
  coordinates.reserve(count);
  for (int64_t i = 0; i < count; ++i) coordinates.push_back(indices.At(-1, i));
  return coordinates;
}

// The same, as a list whose length may be known only at run time.
Argument CoordinateList(const Operand& indices) {
  if (indices.shape && indices.Size(-1).number()) return Coordinates(indices);
  return indices.Call("aten::unbind.int", {-1});
}

// 0, 1, 2 and so on along one axis, for broadcasting.
Term PositionsAlong(const Operand& tensor, int axis, int rank) {
  Ints shape(rank, 1);
  shape[axis] = tensor.Size(axis);
  return tensor.emitter().Range(0, shape[axis]).Reshape(shape);
}

void GatherND(NodeCall& c) {
  const Operand& indices = c.input(1);
  const int64_t batch_dims = c.Integer("batch_dims");
  if (batch_dims == 0)
    return c.Return(
        c.input(0).Call("aten::index.Tensor", {CoordinateList(indices)}));
  if (batch_dims < 0 || batch_dims >= indices.rank())
    Misfit("its batch_dims are out of range");
  std::vector<Term> by_axis;
  by_axis.reserve(indices.rank());
  for (int dim = 0; dim < batch_dims; ++dim)
    by_axis.push_back(PositionsAlong(indices, dim, indices.rank() - 1));
  for (const Term& coordinate : Coordinates(indices))
    by_axis.push_back(coordinate);
  c.Return(c.input(0).Call("aten::index.Tensor", {by_axis}));
}

// PyTorch's name for it, or null.
const char* ReductionOf(const NodeCall& c) {
  constexpr const char* kNames[] = {nullptr, "sum", "prod", "amax", "amin"};
  return kNames[c.Choice("reduction", {"none", "add", "mul", "max", "min"})];
}

void ScatterElements(NodeCall& c) {
  const Operand& x = c.input(0);
  const Int axis = c.Integer("axis");
  const Term indices = IndicesFor(c.input(1), x.Size(axis));
  const char* const reduction = ReductionOf(c);
  c.ReturnOperand(
      {reduction == nullptr
           ? x.Call("aten::scatter.src", {axis, indices, c.input(2)})
           : x.Call("aten::scatter_reduce.two",
                    {axis, indices, c.input(2), reduction}),
       x.type, x.shape});
}

void ScatterND(NodeCall& c) {
  const Operand& x = c.input(0);
  const Argument coordinates = CoordinateList(c.input(1));
  const char* const reduction = ReductionOf(c);
  if (reduction == nullptr || c.String("reduction") == "add") {
    return c.Return(x.Call("aten::index_put",
                           {coordinates, c.input(2), reduction != nullptr}),
                    x.shape);
  }
  const int count = static_cast<int>(c.input(1).FixedSize(-1));
  const Ints leading = Part(x.sizes(), 0, count);
  const Ints rows = Joined({-1}, Part(x.sizes(), count));
  const Term row = c.emitter.Range(0, Product(leading))
                       .Reshape(leading)
                       .Call("aten::index.Tensor", {coordinates});
  c.Return(x.Reshape(rows)
               .Call("aten::index_reduce",
                     {0, row.Flatten(), c.input(2).Reshape(rows), reduction})
               .Reshape(x.sizes()),
           x.shape);
}

// Writes a run of each batch's cache, from that batch's own position on.
void TensorScatter(NodeCall& c) {
  const Operand& cache = c.input(0);
  const Operand& update = c.input(1);
  const int axis = cache.Axis(c.Integer("axis"));
  Term index = PositionsAlong(update, axis, cache.rank());
  if (c.has(2))
    index = index + c.input(2).Reshape(Joined({-1}, Ints(cache.rank() - 1, 1)));
  if (c.Choice("mode", {"linear", "circular"}) == 1)
    index = index.With("aten::remainder", cache.Size(axis));
  c.Return(cache.Call("aten::scatter.src",
                      {axis, index.Call("aten::expand_as", {update}), update}),
           cache.shape);
}

void NonZero(NodeCall& c) {
  const Operand& x = c.input(0);
  const Term places =
      (x.HasRank(0) ? x.Unsqueeze(0) : x.term()).Call("aten::nonzero");
  c.ReturnOperand({places.Transpose(0, 1), ElementType::kInt64,
                   Ints{x.HasRank(0) ? 1 : RankOf(x), Int::Unknown()}});
}

void Compress(NodeCall& c) {
  const Operand& x = c.input(0);
  const Term index = c.input(1).Call("aten::nonzero").At(1, 0);
  if (!c.Has("axis")) {
    return c.ReturnOperand(
        {x.Reshape({-1}).Call("aten::index_select", {0, index}), x.type,
         UnknownSizes(1)});
  }
  std::optional<Ints> shape = x.shape;
  if (shape) (*shape)[x.Axis(c.Integer("axis"))] = Int::Unknown();
  c.ReturnOperand({x.Call("aten::index_select", {c.Integer("axis"), index}),
                   x.type, shape});
}

void ReverseSequence(NodeCall& c) {
  const Operand& x = c.input(0);
  const int time_axis = x.Axis(c.Integer("time_axis"));
  Ints shape(x.rank(), 1);
  shape[x.Axis(c.Integer("batch_axis"))] = -1;
  const Term lengths = c.input(1).Reshape(shape);
  const Term step = PositionsAlong(x, time_axis, x.rank());
  const Term index =
      step.With("aten::lt", lengths).Where(lengths - step - 1, step);
  c.Return(
      x.Call("aten::gather", {time_axis, index.Call("aten::expand_as", {x})}),
      x.shape);
}

void OneHot(NodeCall& c) {
  const Operand& indices = c.input(0);
  const Operand& values = c.input(2);
  const Int depth = c.input(1).ToInt();
  const int64_t axis = c.Integer("axis");
  const Term hot = IndicesFor(indices, depth)
                       .Unsqueeze(-1)
                       .With("aten::eq", c.emitter.Range(0, depth));
  Operand y(hot.Call("aten::movedim.int", {-1, axis})
                .Where(values.At(0, 1), values.At(0, 0)),
            values.type);
  if (indices.shape) {
    y.shape = Joined(*indices.shape, {depth});
    std::rotate(y.shape->begin() + y.Axis(axis), y.shape->end() - 1,
                y.shape->end());
  }
  c.ReturnOperand(y);
}

constexpr Handler kHandlers[] = {
    {"Compress", Compress},
    {"Gather", Gather},
    {"GatherElements", GatherElements},
    {"GatherND", GatherND},
    {"NonZero", NonZero},
    {"OneHot", OneHot},
    {"ReverseSequence", ReverseSequence},
    {"Scatter", ScatterElements},
    {"ScatterElements", ScatterElements},
    {"ScatterND", ScatterND},
    {"TensorScatter", TensorScatter},
};

}  // namespace

Handlers IndexingHandlers() { return kHandlers; }

}  // namespace whittle::compiler::onnx

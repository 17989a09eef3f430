// Operators that measure a tensor, or rearrange, join or split it.

#include <algorithm>

#include "compiler/import/onnx/operators/families.h"

namespace whittle::compiler::onnx {
namespace {

void Shape(NodeCall& c) {
  const Operand& x = c.input(0);
  int64_t start = c.Integer("start");
  int64_t end = c.Integer("end", INT64_MAX);
  if (!x.shape) {
    const Term all = x.Call("aten::_shape_as_tensor");
    const bool is_whole = start == 0 && end == INT64_MAX;
    return c.ReturnOperand(
        {is_whole ? all : all.Call("aten::slice.Tensor", {0, start, end}),
         ElementType::kInt64, Ints{is_whole ? RankOf(x) : Int::Unknown()}});
  }
  for (int64_t* bound : {&start, &end})
    *bound = *bound >= 0 ? *bound : std::max<int64_t>(*bound + x.rank(), 0);
  const Ints sizes = Part(*x.shape, start, end);
  c.ReturnOperand(IntsOperand(c.emitter, sizes, {std::ssize(sizes)}));
}

void Size(NodeCall& c) {
  const Operand& x = c.input(0);
  const Int count = x.shape ? Product(*x.shape)
                            : Int(c.emitter, x.Call("aten::numel").var(), true);
  c.ReturnOperand(IntsOperand(c.emitter, {count}, {}));
}

// What the -1 of a new shape stands for, if the symbolic sizes cancel.
Int InferredSize(Ints old_sizes, const Ints& new_sizes) {
  Int divisor = 1;
  for (const Int& size : new_sizes) {
    if (size.number()) {
      divisor = divisor * (size.Is(-1) ? 1 : size);
      continue;
    }
    const auto same = std::ranges::find_if(
        old_sizes, [&](const Int& old) { return old.IsSame(size); });
    if (same == old_sizes.end()) return Int::Unknown();
    old_sizes.erase(same);
  }
  Int fixed = 1;
  Ints symbols;
  for (const Int& size : old_sizes) {
    if (size.number()) fixed = fixed * size;
    if (!size.number()) symbols.push_back(size);
  }
  if (*divisor.number() <= 0) return Int::Unknown();
  if (symbols.empty()) return FloorDiv(fixed, divisor);
  return symbols.size() == 1 && fixed.IsSame(divisor) ? symbols[0]
                                                      : Int::Unknown();
}

// For a shape whose length is known only at run time.
void ReshapeToAnyRank(NodeCall& c) {
  Term shape = c.input(1);
  if (!c.Flag("allowzero")) {
    const Term old =
        c.emitter.Cat({c.input(0).Call("aten::_shape_as_tensor"), shape}, 0);
    shape =
        shape.With("aten::eq", 0).Where(old.Narrow(0, 0, shape.Size(0)), shape);
  }
  c.Return(c.input(0).Call("aten::reshape", {ListOfInts(shape)}));
}

void Reshape(NodeCall& c) {
  const Operand& x = c.input(0);
  if (!c.input(1).ElementCount()) return ReshapeToAnyRank(c);
  Ints wanted = c.input(1).ToInts();
  Ints shape = UnknownSizes(std::ssize(wanted));
  for (int dim = 0; dim < std::ssize(wanted); ++dim) {
    // A 0 copies the input's size. What is computed from sizes means itself.
    Int& size = wanted[dim];
    if (!c.Flag("allowzero") && size.Is(0)) {
      size = x.Size(dim);
    } else if (!c.Flag("allowzero") && !size.number() && !size.is_size()) {
      const Int has_dim = Less(dim, RankOf(x));
      if (!has_dim.Is(0) && !x.HasRank(0))
        size = size + Equal(size, 0) * x.Size(Select(has_dim, dim, 0));
    }
    if (size.is_size()) shape[dim] = size;
  }
  const auto open =
      std::ranges::find_if(wanted, [](const Int& size) { return size.Is(-1); });
  if (open != wanted.end() && x.shape) {
    const Int size = InferredSize(*x.shape, wanted);
    shape[open - wanted.begin()] = size;
    // PyTorch cannot work it out if another size is 0, as when a detector finds
    // nothing.
    if (size.number()) *open = size;
  }
  c.ReturnOperand(
      {x.shape && AreSame(*x.shape, shape) ? x.term() : x.Reshape(wanted),
       x.type, shape});
}

void Flatten(NodeCall& c) {
  const Operand& x = c.input(0);
  int64_t axis = c.Integer("axis");
  if (!x.shape && axis >= 0 && axis <= kMaxRank) {
    Int rows = 1;
    for (int64_t dim = 0; dim < axis; ++dim) rows = rows * x.Size(dim);
    return c.ReturnOperand({x.Reshape({rows, -1}), x.type, UnknownSizes(2)});
  }
  if (axis != x.rank()) axis = x.Axis(axis);
  const Ints shape = {Product(Part(x.sizes(), 0, axis)),
                      Product(Part(x.sizes(), axis))};
  c.ReturnOperand({axis == 1 && x.rank() > 1 ? x.Flatten(1) : x.Reshape(shape),
                   x.type, shape});
}

void Squeeze(NodeCall& c) {
  const Operand& x = c.input(0);
  Ints axes = c.Integers("axes", 1);
  if (axes.empty()) {
    if (!x.ElementCount())
      return c.ReturnOperand({x.Call("aten::squeeze"), x.type});
    for (int dim = 0; dim < x.rank(); ++dim) {
      if (x.Size(dim).Is(1)) axes.emplace_back(dim);
    }
  }
  if (!x.shape)
    return c.ReturnOperand({x.Call("aten::squeeze.dims", {axes}), x.type});
  const std::optional<std::vector<int64_t>> fixed = NumbersOf(axes);
  if (!fixed) {
    for (const Int& axis : axes)
      c.emitter.Require(Equal(x.Size(axis), 1), "Squeeze needs a size of 1");
    return c.ReturnOperand({x.Call("aten::squeeze.dims", {axes}), x.type,
                            UnknownSizes(x.rank() - std::ssize(axes))});
  }
  // Unlike squeeze, select gives the same rank whatever the size.
  Term squeezed = x;
  Ints shape = x.sizes();
  std::vector<bool> drops(x.rank());
  for (const int64_t axis : *fixed) drops[x.Axis(axis)] = true;
  for (int dim = x.rank() - 1; dim >= 0; --dim) {
    if (!drops[dim]) continue;
    c.emitter.Require(Equal(shape[dim], 1), "Squeeze needs a size of 1");
    squeezed = squeezed.At(dim, 0);
    shape.erase(shape.begin() + dim);
  }
  c.ReturnOperand({squeezed, x.type, shape});
}

void Unsqueeze(NodeCall& c) {
  const Operand& x = c.input(0);
  Ints axes = c.Integers("axes", 1);
  if (std::ssize(axes) > kMaxRank) Misfit("it has too many axes");
  const Int rank = RankOf(x) + std::ssize(axes);
  for (Int& axis : axes) axis = axis + Less(axis, 0) * rank;
  // They go in from the front. This sorts symbolic ones too.
  for (size_t i = 0; i < axes.size(); ++i) {
    for (size_t j = i + 1; j < axes.size(); ++j) {
      const Int least = Min(axes[i], axes[j]);
      axes[j] = Max(axes[i], axes[j]);
      axes[i] = least;
    }
  }
  Operand y(x, x.type, x.shape);
  for (const Int& axis : axes) {
    static_cast<Term&>(y) = y.Unsqueeze(axis);
    if (!y.shape) continue;
    if (!axis.number()) {
      y.shape = UnknownSizes(y.rank() + 1);
    } else if (*axis.number() < 0 || *axis.number() > y.rank()) {
      Misfit("an axis is out of range");
    } else {
      y.shape->insert(y.shape->begin() + *axis.number(), 1);
    }
  }
  c.ReturnOperand(y);
}

void Transpose(NodeCall& c) {
  const Operand& x = c.input(0);
  Ints order = c.Integers("perm");
  for (int dim = order.empty() ? x.rank() : 0; dim > 0; --dim)
    order.emplace_back(dim - 1);
  Ints shape;
  Ints moved;
  for (int dim = 0; dim < std::ssize(order); ++dim) {
    shape.push_back(x.Size(order[dim]));
    if (!order[dim].Is(dim)) moved.emplace_back(dim);
  }
  if (x.shape && x.rank() != std::ssize(order))
    Misfit("its perm has the wrong length");
  if (moved.empty()) return c.ReturnOperand({x, x.type, shape});
  const bool swaps = moved.size() == 2 &&
                     order[*moved[0].number()].IsSame(moved[1]) &&
                     order[*moved[1].number()].IsSame(moved[0]);
  c.ReturnOperand({swaps ? x.Transpose(moved[0], moved[1]) : x.Permute(order),
                   x.type, shape});
}

// Unlike PyTorch's expand, it broadcasts both ways.
void Expand(NodeCall& c) {
  const Operand& x = c.input(0);
  if (!x.shape || !c.input(1).ElementCount()) {
    const Term sizes = x.Call("aten::size")
                           .Call("aten::_infer_size", {ListOfInts(c.input(1))});
    return c.Return(x.Call("aten::expand", {sizes}));
  }
  Ints shape = c.input(1).ToInts();
  while (std::ssize(shape) < x.rank()) shape.insert(shape.begin(), 1);
  for (int back = 1; back <= x.rank(); ++back) {
    Int& size = shape[shape.size() - back];
    const Int own = x.Size(-back);
    if (!own.Is(1) && !own.IsSame(size))
      size = Select(Equal(size, 1), own, size);
  }
  for (const Int& size : shape) {
    if (size.number() && !size.is_size()) Misfit("a size is negative");
  }
  c.ReturnOperand(
      {AreSame(x.sizes(), shape) ? x.term() : x.Call("aten::expand", {shape}),
       x.type, shape});
}

void Tile(NodeCall& c) {
  const Operand& x = c.input(0);
  if (!c.input(1).ElementCount())
    return c.Return(x.Call("aten::repeat", {ListOfInts(c.input(1))}));
  const Ints repeats = c.input(1).ToInts();
  if (x.shape && x.rank() != std::ssize(repeats))
    Misfit("it needs a count for each axis");
  Ints shape;
  for (int dim = 0; dim < std::ssize(repeats); ++dim)
    shape.push_back(x.Size(dim) * repeats[dim]);
  c.ReturnOperand({x.Call("aten::repeat", {repeats}), x.type, shape});
}

void Concat(NodeCall& c) {
  std::optional<Ints> shape;
  for (size_t i = 0; i < c.inputs.size(); ++i) {
    if (!shape && c.input(i).shape) shape = UnknownSizes(c.input(i).rank());
  }
  c.Return(c.emitter.Cat({c.inputs.begin(), c.inputs.end()}, c.Integer("axis")),
           shape);
}

void Split(NodeCall& c) {
  const Operand& x = c.input(0);
  const int64_t axis = c.Integer("axis");
  const int64_t count = std::ssize(c.wanted);
  const Int total = x.Size(axis);
  Ints lengths = c.Integers("split", 1);
  if (lengths.empty()) {
    const Int length = CeilDiv(total, count);
    lengths.assign(count - 1, length);
    lengths.push_back(total - length * (count - 1));
  }
  if (std::ssize(lengths) != count)
    Damaged("it needs a length for each output");
  Int start = 0;
  for (const Int& length : lengths) {
    std::optional<Ints> shape = x.shape;
    if (shape) (*shape)[x.Axis(axis)] = length;
    c.ReturnOperand({x.Narrow(axis, start, length), x.type, shape});
    start = start + length;
  }
  c.emitter.Require(Equal(start, total),
                    "the lengths of a Split must add up to the size");
}

Int BlockSize(const NodeCall& c) {
  const int64_t size = c.Integer("blocksize");
  if (size < 1 || size > INT32_MAX) Damaged("its blocksize cannot be ", size);
  return size;
}

void DepthToSpace(NodeCall& c) {
  const Operand& x = c.input(0);
  const Int block = BlockSize(c);
  if (c.Choice("mode", {"DCR", "CRD"}) == 1)
    return c.Return(x.Call("aten::pixel_shuffle", {block}));
  const Int channels = FloorDiv(x.Size(1), block * block);
  c.Return(x.Unflatten(1, {block, block, channels})
               .Permute({0, 3, 4, 1, 5, 2})
               .Reshape({x.Size(0), channels, x.Size(2) * block,
                         x.Size(3) * block}));
}

void SpaceToDepth(NodeCall& c) {
  const Operand& x = c.input(0);
  const Int block = BlockSize(c);
  const Int height = FloorDiv(x.Size(2), block);
  const Int width = FloorDiv(x.Size(3), block);
  c.Return(x.Reshape({x.Size(0), x.Size(1), height, block, width, block})
               .Permute({0, 3, 5, 1, 2, 4})
               .Flatten(1, 3));
}

constexpr Handler kHandlers[] = {
    {"Concat", Concat},       {"DepthToSpace", DepthToSpace},
    {"Expand", Expand},       {"Flatten", Flatten},
    {"Reshape", Reshape},     {"Shape", Shape},
    {"Size", Size},           {"SpaceToDepth", SpaceToDepth},
    {"Split", Split},         {"Squeeze", Squeeze},
    {"Tile", Tile},           {"Transpose", Transpose},
    {"Unsqueeze", Unsqueeze},
};

}  // namespace

Argument ListOfInts(const Term& vector) {
  constexpr int kOfInts = 0;
  return vector.Call("prim::tolist", {/*rank=*/1, kOfInts});
}

Handlers ShapingHandlers() { return kHandlers; }

}  // namespace whittle::compiler::onnx

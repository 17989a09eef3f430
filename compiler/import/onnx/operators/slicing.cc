// Slice and Pad, which move the ends of a tensor's axes.

#include <algorithm>

#include "compiler/import/onnx/operators/families.h"
#include "compiler/import/onnx/support/control.h"
#include "compiler/import/onnx/support/windows.h"

namespace whittle::compiler::onnx {
namespace {

Ints AxesOrFirst(Ints axes, size_t count) {
  if (!axes.empty() && axes.size() != count)
    Misfit("its lists differ in length");
  for (auto axis = std::ssize(axes); axes.size() < count; ++axis)
    axes.emplace_back(axis);
  return axes;
}

bool IsEndless(const Int& end) {
  return end.Is(INT64_MAX) || end.Is(INT32_MAX);
}

// PyTorch's steps are positive. Position i is at -1 - i in a flipped axis.
Term Sliced(const Operand& x, const Int& axis, const Int& start, const Int& end,
            const Int& step) {
  if (step.Is(0)) Misfit("a step is 0");
  const auto forward = [&] {
    return Operands{
        {x.Call("aten::slice.Tensor", {axis, start, end, step}), x.type}};
  };
  const auto backward = [&] {
    const Int first = Min(-1 - start, Max(x.Size(axis) - 1, 0));
    const Int last = IsEndless(end) ? INT64_MAX : -1 - end;
    return Operands{
        {x.Flip(axis).Call("aten::slice.Tensor",
                           {axis, first, last, 0 - Max(step, -INT64_MAX)}),
         x.type}};
  };
  return Choose(x.emitter(), Less(step, 0), backward, forward)[0];
}

// For a positive step.
Int SlicedSize(const Int& size, const Int& start, const Int& end,
               const Int& step) {
  if (!NumbersOf({size, start, end, step}) || !step.is_size())
    return Int::Unknown();
  const auto position = [&](const Int& index) {
    return index.is_size() ? Min(index, size) : Max(index + size, 0);
  };
  const Int span = position(end) - position(start);
  return *span.number() <= 0 ? 0 : FloorDiv(span - 1, step) + 1;
}

void Slice(NodeCall& c) {
  Operand y = c.input(0);
  const Ints starts = c.Integers("starts", 1);
  const Ints ends = c.Integers("ends", 2);
  const Ints axes = AxesOrFirst(c.Integers("axes", 3), starts.size());
  const Ints steps = c.has(4) ? c.input(4).ToInts() : Ints(starts.size(), 1);
  if (ends.size() != starts.size() || steps.size() != starts.size())
    Misfit("its lists differ in length");
  for (size_t i = 0; i < starts.size(); ++i) {
    if (starts[i].Is(0) && IsEndless(ends[i]) && steps[i].Is(1)) continue;
    const Term sliced = Sliced(y, axes[i], starts[i], ends[i], steps[i]);
    std::optional<Ints> shape = y.shape;
    if (shape && axes[i].number()) {
      Int& size = (*shape)[y.Axis(*axes[i].number())];
      size = steps[i].is_size() || !size.number() || IsEndless(ends[i])
                 ? SlicedSize(size, starts[i], ends[i], steps[i])
             : NumbersOf({starts[i], ends[i], steps[i]})
                 ? SlicedSize(size, Min(-1 - starts[i], Max(size - 1, 0)),
                              -1 - ends[i], 0 - Max(steps[i], -INT64_MAX))
                 : Int::Unknown();
    } else if (shape) {
      shape = UnknownSizes(y.rank());
    }
    y = Measured({sliced, y.type, shape});
  }
  c.ReturnOperand(y);
}

enum class PadMode { kConstant, kReflect, kEdge, kWrap };

// PyTorch's operators pad all but the first one or two axes. Gives None where
// they cannot.
Term PaddedByOperator(const Operand& x, PadMode mode, const Ints& before,
                      const Ints& after) {
  const int rank =
      std::ssize(before) > 2 ? static_cast<int>(before.size()) - 2 : 1;
  const int first = static_cast<int>(before.size()) - rank;
  if (mode == PadMode::kWrap || rank > 3 || first < 1 ||
      !AllAre(Joined(Part(before, 0, first), Part(after, 0, first)), 0))
    return {};
  Ints amounts;
  for (int dim = first; dim < first + rank; ++dim) {
    for (const Int& amount : {after[dim], before[dim]}) {
      if (!amount.is_size() ||
          (mode == PadMode::kReflect && Less(amount, x.Size(dim)).Is(0)))
        return {};
      amounts.insert(amounts.begin(), amount);
    }
  }
  return x.Call(
      absl::StrCat(mode == PadMode::kReflect ? "aten::reflection_pad"
                                             : "aten::replication_pad",
                   rank, "d"),
      {amounts});
}

// A negative amount crops, before the other end is padded.
Term PaddedByIndex(const Operand& x, PadMode mode, const Ints& before,
                   const Ints& after) {
  Term y = x;
  for (int dim = 0; dim < std::ssize(before); ++dim) {
    if (before[dim].Is(0) && after[dim].Is(0)) continue;
    const Int start = 0 - Min(before[dim], 0);
    const Int size = x.Size(dim) - start + Min(after[dim], 0);
    Term index =
        x.emitter().Range(0 - Max(before[dim], 0), size + Max(after[dim], 0));
    if (mode == PadMode::kEdge) {
      index = index.Clamp(0, size - 1);
    } else if (mode == PadMode::kWrap) {
      index = index.With("aten::remainder", size);
    } else {
      index =
          index.With("aten::remainder", Max(2 * (size - 1), 1)) - (size - 1);
      index = index.Call("aten::abs").Call("aten::rsub.Scalar", {size - 1});
    }
    y = y.Call("aten::index_select",
               {dim, start.Is(0) ? index : index + start});
  }
  return y;
}

void Pad(NodeCall& c) {
  const Operand& x = c.input(0);
  const Ints pads = c.Integers("pads", 1);
  const size_t count = pads.size() / 2;
  const Ints axes = AxesOrFirst(c.has(3) ? c.input(3).ToInts() : Ints(), count);
  Ints shape = UnknownSizes(c.has(3) || x.shape ? x.rank() : std::ssize(axes));
  if (pads.size() != 2 * count || (!c.has(3) && count != shape.size()))
    Misfit("it needs two pads for each axis");
  Ints before(shape.size(), 0);
  Ints after(shape.size(), 0);
  for (size_t i = 0; i < count; ++i) {
    const Int axis = c.has(3) ? x.Axis(axes[i]) : axes[i];
    for (int dim = 0; dim < std::ssize(shape); ++dim) {
      before[dim] = before[dim] + Equal(axis, dim) * pads[i];
      after[dim] = after[dim] + Equal(axis, dim) * pads[count + i];
    }
  }
  for (int dim = 0; dim < std::ssize(shape); ++dim)
    shape[dim] = x.Size(dim) + (before[dim] + after[dim]);

  const auto mode = static_cast<PadMode>(
      c.Choice("mode", {"constant", "reflect", "edge", "wrap"}));
  Term y = mode == PadMode::kConstant
               ? Padded(x, before, after,
                        c.has(2) ? c.input(2).Item() : c.Real("value"))
               : PaddedByOperator(x, mode, before, after);
  if (!y) y = PaddedByIndex(x, mode, before, after);
  c.ReturnOperand({y, x.type, shape});
}

void Trilu(NodeCall& c) {
  c.Return(c.input(0).Call(c.Flag("upper") ? "aten::triu" : "aten::tril",
                           {c.has(1) ? c.input(1).ToInt() : 0}));
}

constexpr Handler kHandlers[] = {
    {"Pad", Pad},
    {"Slice", Slice},
    {"Trilu", Trilu},
};

}  // namespace

Handlers SlicingHandlers() { return kHandlers; }

}  // namespace whittle::compiler::onnx

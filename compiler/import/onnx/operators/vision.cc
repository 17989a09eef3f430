// Sampling at given places, and detection.

#include <vector>

#include "compiler/import/onnx/operators/families.h"
#include "compiler/import/onnx/support/control.h"
#include "compiler/import/onnx/support/windows.h"

namespace whittle::compiler::onnx {
namespace {

void GridSample(NodeCall& c) {
  const int mode = c.Choice("mode", {"linear", "nearest", "cubic", "bilinear",
                                     "nearest", "bicubic"}) %
                   3;
  c.Return(c.input(0).Call(
      "aten::grid_sampler",
      {c.input(1).To(c.input(0).dtype()), mode,
       c.Choice("padding_mode", {"zeros", "border", "reflection"}),
       c.Flag("align_corners")}));
}

void DeformConv(NodeCall& c) {
  const Operand& x = c.input(0);
  const Operand& weight = c.input(1);
  const Operand& offset = c.input(2);
  const Window window = Window::Over(c, x, KernelOf(c, weight));
  if (window.rank() != 2) Unsupported("Whittle has it for 2 spatial axes only");
  const Term bias = c.has(3) ? c.input(3).term()
                             : c.emitter.Full({weight.Size(0)}, 0, x.dtype());
  const Term mask = c.has(4) ? c.input(4).term()
                             : c.emitter.Full({x.Size(0), 1}, 0, x.dtype());
  // It samples zeros outside the image, so padding only moves the origin.
  const Ints pads = window.is_symmetric() ? window.before : Ints{0, 0};
  const Term y =
      (window.is_symmetric() ? x.term()
                             : Padded(x, window.before, window.after))
          .Call(
              "torchvision::deform_conv2d",
              {weight, offset, mask, bias, window.strides[0], window.strides[1],
               pads[0], pads[1], window.dilations[0], window.dilations[1],
               c.Integer("group", 1), c.Integer("offset_group", 1), c.has(4)});
  c.ReturnOperand(
      {y, x.type,
       Ints{x.Size(0), weight.Size(0), offset.Size(2), offset.Size(3)}});
}

void RoiAlign(NodeCall& c) {
  const Operand& x = c.input(0);
  c.Choice("mode", {"avg"});
  const Term regions =
      c.emitter.Cat({c.input(2).To(x.dtype()).Unsqueeze(1), c.input(1)}, 1);
  c.Return(x.Call("torchvision::roi_align",
                  {regions, c.Real("spatial_scale"), c.Integer("output_height"),
                   c.Integer("output_width"), c.Integer("sampling_ratio"),
                   c.Choice("coordinate_transformation_mode",
                            {"output_half_pixel", "half_pixel"}) == 1}));
}

void MaxRoiPool(NodeCall& c) {
  const Ints shape = c.Integers("pooled_shape");
  if (shape.size() != 2) Damaged("its pooled_shape needs two sizes");
  c.Return(c.input(0).Call(
      "torchvision::roi_pool",
      {c.input(1), c.Real("spatial_scale"), shape[0], shape[1]}));
}

// The least corner and then the greatest.
Term Corners(const NodeCall& c) {
  const Term a = c.input(0).Narrow(-1, 0, 2);
  const Term b = c.input(0).Narrow(-1, 2, 2);
  if (c.Flag("center_point_box"))
    return c.emitter.Cat({a - b / 2, a + b / 2}, -1);
  return c.emitter.Cat(
      {a.Call("aten::minimum", {b}), a.Call("aten::maximum", {b})}, -1);
}

void NonMaxSuppression(NodeCall& c) {
  Emitter& e = c.emitter;
  const Operand& scores = c.input(1);
  const Term corners = Corners(c);
  const Int classes = scores.Size(1);
  const Int limit = c.has(2) ? Max(c.input(2).ToInt(), 0) : 0;
  const Argument overlap =
      c.has(3) ? Argument(c.input(3).Call("aten::Float.Tensor")) : 0.0;
  const Operand none(e.Full({0, 3}, 0, DType::kInt64), ElementType::kInt64,
                     Ints{Int::Unknown(), 3});
  const Body select = [&](const Int& trip, const Operands& so_far) {
    const Int batch = FloorDiv(trip, classes);
    const Int label = trip - batch * classes;
    const Term row = scores.At(0, batch).At(0, label);
    const Term candidates = c.has(4) ? row.With("aten::gt", c.input(4).Item())
                                           .Call("aten::nonzero")
                                           .At(1, 0)
                                     : e.Range(0, row.Size(0));
    const Term best =
        corners.At(0, batch)
            .Call("aten::index_select", {0, candidates})
            .Call("torchvision::nms",
                  {row.Call("aten::index_select", {0, candidates}), overlap})
            .Call("aten::slice.Tensor", {0, 0, limit});
    const Term boxes =
        candidates.Call("aten::index_select", {0, best}).Unsqueeze(1);
    const Term rows = e.Cat({boxes.Call("aten::full_like", {batch}),
                             boxes.Call("aten::full_like", {label}), boxes},
                            1);
    return Trip{{{e.Cat({so_far[0], rows}, 0), none.type, none.shape}}};
  };
  c.ReturnOperand(Repeat(e, scores.Size(0) * classes, 1, {none}, select)[0]);
}

constexpr Handler kHandlers[] = {
    {"DeformConv", DeformConv}, {"GridSample", GridSample},
    {"MaxRoiPool", MaxRoiPool}, {"NonMaxSuppression", NonMaxSuppression},
    {"RoiAlign", RoiAlign},
};

}  // namespace

Handlers VisionHandlers() { return kHandlers; }

}  // namespace whittle::compiler::onnx

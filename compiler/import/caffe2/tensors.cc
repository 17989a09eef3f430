// Operators that move elements or change shapes. Their Int8 forms move the
// integers, which keep their scale.

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "compiler/import/caffe2/operators.h"

namespace whittle::compiler::caffe2 {
namespace {

using core::Value;

int64_t RankPlus(const Blob& blob, int64_t more) {
  return blob.rank == kUnknownRank ? kUnknownRank : blob.rank + more;
}

Var* ShapeOf(Call& call, Var* tensor) {
  return call.Emit("aten::_shape_as_tensor", {tensor});
}

int64_t ChannelAxis(Call& call) {
  if (call.is_int8() && !call.Has("order")) return call.Int("axis", 0);
  return call.Int("axis", call.IsNhwc() ? 3 : 1);
}

void Concat(Call& call) {
  int64_t axis = ChannelAxis(call);
  const bool stacks = call.Has("axis") && call.Flag("add_axis");
  const Blob& first = call.input(0);
  int rank = kUnknownRank;
  bool stays_moved = !stacks && first.rank > 0;
  bool stays_quantized = true;
  for (int i = 0; i < call.input_count(); ++i) {
    rank = std::max(rank, call.input(i).rank);
    stays_moved = stays_moved && call.input(i).channels_moved;
    stays_quantized =
        stays_quantized && call.input(i).quantization == first.quantization;
  }
  if (stays_moved) {
    if (axis < 0) axis += rank;
    axis = axis == rank - 1 ? 1 : axis > 0 ? axis + 1 : axis;
  }
  Blob result;
  std::vector<Operand> parts;
  std::vector<Operand> sizes;
  for (int i = 0; i < call.input_count(); ++i) {
    result = stays_moved ? call.input(i) : call.Plain(i);
    if (!stays_quantized) result = call.Dequantize(result);
    parts.emplace_back(result.var);
    if (call.op().output_size() > 1) {
      sizes.emplace_back(stacks ? call.builder().Constant(1)
                                : call.Size(result.var, axis));
    }
  }
  result.rank = rank;
  Var* const list = call.List("List[Tensor]", parts);
  call.Return(stacks ? result.Reshaped(call.Emit("aten::stack", {list, axis}),
                                       RankPlus(result, 1))
                     : result.With(call.Emit("aten::cat", {list, axis})));
  if (sizes.empty()) return;
  call.Return({call.Emit("aten::tensor", {call.List("List[int]", sizes),
                                          DTypeValue(DType::kInt32)}),
               1});
}

void Split(Call& call) {
  const Blob whole = call.Plain(0);
  const int64_t axis = ChannelAxis(call);
  const int count = call.op().output_size();
  const Ints given = call.IntList("split");
  Var* sizes = call.builder().IntList(given);
  if (call.input_count() == 2) {
    sizes = call.AsIntList(call.input(1).var);
  } else if (given.empty()) {
    // PyTorch then refuses sizes that do not add up, as Caffe2 does.
    Var* const size =
        call.Emit("aten::floordiv.int", {call.Size(whole.var, axis), count});
    sizes = call.List("List[int]", std::vector<Operand>(count, size));
  } else if (std::ssize(given) != count) {
    return call.Fail("its split does not have a size for each output");
  }
  Var* const parts =
      call.Emit("aten::split_with_sizes", {whole.var, sizes, axis});
  const bool unstacks = call.Has("axis") && call.Flag("add_axis");
  for (int i = 0; i < count; ++i) {
    Var* const part = call.Emit("aten::__getitem__.t", {parts, i});
    call.Return(
        unstacks ? whole.Reshaped(call.Emit("aten::squeeze.dim", {part, axis}),
                                  RankPlus(whole, -1))
                 : whole.With(part));
  }
}

// In Caffe2's shapes, a 0 stands for the input's own size.
Var* ComputedShape(Call& call, Var* input, Var* shape) {
  Var* own = call.Emit("aten::constant_pad_nd",
                       {ShapeOf(call, input), IntListOf({0, kMaxRank})});
  own = call.Emit("aten::slice.Tensor", {own, 0, 0, call.Size(shape, 0)});
  Var* const is_zero = call.Emit("aten::eq.Scalar", {shape, 0});
  return call.AsIntList(call.Emit("aten::where.self", {is_zero, own, shape}));
}

void Reshape(Call& call) {
  const Blob x = call.Plain(0);
  const bool has_input = call.input_count() == 2;
  if (!has_input && !call.Has("shape")) return call.Fail("it has no shape");
  if (has_input && call.input(1).tensor() == nullptr) {
    Var* const shape = ComputedShape(call, x.var, call.input(1).var);
    call.Return(
        x.Reshaped(call.Emit("aten::reshape", {x.var, shape}), kUnknownRank));
  } else {
    std::vector<Operand> sizes;
    for (const int64_t size :
         has_input ? call.Integers(1) : call.IntList("shape")) {
      sizes.emplace_back(size == 0 ? call.Size(x.var, std::ssize(sizes))
                                   : call.builder().Constant(size));
    }
    call.Return(x.Reshaped(
        call.Emit("aten::reshape", {x.var, call.List("List[int]", sizes)}),
        std::ssize(sizes)));
  }
  Var* old_shape = ShapeOf(call, x.var);
  if (has_input) {
    old_shape = call.Emit("aten::to.dtype",
                          {old_shape, call.DTypeOf(call.input(1).var)});
  }
  call.Return({old_shape, 1});
}

void ResizeLike(Call& call) {
  const Blob other = call.Plain(1);
  call.Return(other.With(
      call.Emit("aten::reshape_as", {call.Plain(0).var, other.var})));
}

void Flatten(Call& call) {
  call.Return(AsMatrix(call, call.input(0), call.Int("axis", 1)));
}

void FlattenToVec(Call& call) {
  call.Return(FlattenFrom(call, call.input(0), 0));
}

std::set<int64_t> DimsArgument(Call& call) {
  const Ints dims = call.IntList("dims");
  if (dims.empty() || std::ranges::min(dims) < 0 ||
      std::ranges::max(dims) >= kMaxRank) {
    call.Fail("its dims are missing or out of range");
    return {};
  }
  return {dims.begin(), dims.end()};
}

void Squeeze(Call& call) {
  const std::set<int64_t> dims = DimsArgument(call);
  const Blob x = call.Plain(0);
  // PyTorch would keep a dimension of another size than 1, but a view fails.
  Var* var = x.var;
  for (auto dim = dims.rbegin(); dim != dims.rend(); ++dim) {
    var = call.Emit("aten::unflatten.int", {var, *dim, IntListOf({1})});
    var = call.Emit("aten::squeeze.dim", {var, *dim});
  }
  call.Return(x.Reshaped(var, RankPlus(x, -std::ssize(dims))));
}

void ExpandDims(Call& call) {
  Blob x = call.Plain(0);
  for (const int64_t dim : DimsArgument(call))
    x = x.Reshaped(call.Emit("aten::unsqueeze", {x.var, dim}), RankPlus(x, 1));
  call.Return(x);
}

// The two changes of order mostly change only how the variable is read.
void ToNhwc(Call& call) {
  Blob x = call.Plain(0);
  x.channels_moved = true;
  call.Return(x);
}

void ToNchw(Call& call) {
  const Blob& x = call.input(0);
  call.Return(x.Reshaped(
      x.channels_moved ? x.var : call.Fold("aten::movedim.int", {x.var, -1, 1}),
      x.rank));
}

void Transpose(Call& call) {
  const Ints axes = call.IntList("axes");
  const Blob x = call.Plain(0);
  if (axes.empty())
    return call.Return(x.With(call.Emit("aten::numpy_T", {x.var})));
  call.Return(x.Reshaped(call.Emit("aten::permute", {x.var, IntListOf(axes)}),
                         std::ssize(axes)));
}

void Slice(Call& call) {
  const bool has_inputs = call.input_count() == 3;
  const Ints starts = has_inputs ? call.Integers(1) : call.IntList("starts");
  const Ints ends = has_inputs ? call.Integers(2) : call.IntList("ends");
  if (starts.size() != ends.size() || starts.size() > kMaxRank)
    return call.Fail("its starts and ends do not match its dimensions");
  // Caffe2's -1 is past the last element, where PyTorch's is the last.
  const auto position = [](int64_t index) {
    return index == -1 ? INT64_MAX : index < 0 ? index + 1 : index;
  };
  Blob x = call.Plain(0);
  for (int dim = 0; dim < std::ssize(starts); ++dim) {
    if (starts[dim] == 0 && ends[dim] == -1) continue;
    x.var = call.Emit("aten::slice.Tensor",
                      {x.var, dim, position(starts[dim]), position(ends[dim])});
  }
  call.Return(x);
}

void Shape(Call& call) {
  Var* const x = call.Plain(0).var;
  std::vector<Operand> sizes;
  for (const int64_t axis : call.IntList("axes"))
    sizes.emplace_back(call.Size(x, axis));
  call.Return({sizes.empty()
                   ? ShapeOf(call, x)
                   : call.Emit("aten::tensor", {call.List("List[int]", sizes)}),
               1});
}

void Gather(Call& call) {
  const Blob table = call.Plain(0);
  const Blob indices = call.Plain(1);
  const int64_t axis =
      call.Int("axis", call.op().type() == "BatchGather" ? 1 : 0);
  if (axis < 0 || axis >= kMaxRank || call.Flag("match_outer"))
    return call.Lacks("its forms with a negative axis or with match_outer");
  std::vector<Operand> by_dim(axis, Value());
  by_dim.emplace_back(indices.var);
  call.Return(table.Reshaped(
      call.Emit("aten::index.Tensor",
                {table.var, call.List("List[Optional[Tensor]]", by_dim)}),
      indices.rank == kUnknownRank ? kUnknownRank
                                   : RankPlus(table, indices.rank - 1)));
}

void Tile(Call& call) {
  const auto setting = [&](int input, const char* name, int64_t otherwise) {
    const Ints given =
        input < call.input_count() ? call.Integers(input) : Ints();
    return given.empty() ? call.Int(name, otherwise) : given[0];
  };
  const int64_t axis = setting(2, "axis", 0);
  const Blob x = call.Plain(0);
  Var* tiled = call.Emit("aten::movedim.int", {x.var, axis, -1});
  tiled = call.Emit("aten::tile", {tiled, IntListOf({setting(1, "tiles", 1)})});
  call.Return(x.With(call.Emit("aten::movedim.int", {tiled, -1, axis})));
}

constexpr Operator kOperators[] = {
    {"Concat DepthConcat Int8Concat", Concat, 1, kAnyCount},
    {"Split DepthSplit", Split, 1, 2},
    {"Reshape Int8Reshape", Reshape, 1, 2},
    {"ResizeLike", ResizeLike, 2},
    {"Flatten Int8Flatten", Flatten},
    {"FlattenToVec", FlattenToVec},
    {"Squeeze", Squeeze},
    {"ExpandDims", ExpandDims},
    {"NCHW2NHWC", ToNhwc},
    {"NHWC2NCHW", ToNchw},
    {"Transpose Int8Transpose", Transpose},
    {"Slice Int8Slice", Slice, 1, 3},
    {"Shape", Shape},
    {"Gather BatchGather", Gather, 2},
    {"Tile", Tile, 1, 3},
};

}  // namespace

std::span<const Operator> TensorOperators() { return kOperators; }

}  // namespace whittle::compiler::caffe2

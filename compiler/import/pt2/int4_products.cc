#include "compiler/import/pt2/int4_products.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <new>
#include <span>

#include "compiler/graph/builder.h"
#include "compiler/import/pt2/program.h"
#include "runtime/core/tensor.h"
#include "util/status_macros.h"

namespace whittle::compiler::pt2 {
namespace {

using core::Value;
using graph::Var;

// How many rows are packed together: four vectors of floats.
constexpr int64_t kAvx512Rows = 64;
constexpr int64_t kAvx2Rows = 32;
constexpr int64_t kNeonRows = 16;

int64_t PanelRowsOfThisCpu() {
#ifdef __x86_64__
  return __builtin_cpu_supports("avx512vl") ? kAvx512Rows : kAvx2Rows;
#else
  return kNeonRows;
#endif
}

int64_t GroupSize(const Int4Product& product) {
  const Value* const size = product.call->input(2)->constant();
  return size != nullptr ? size->integer() : 0;
}

absl::Status Check(const Int4Product& product) {
  const core::Tensor* const packed = product.packed.tensor();
  if (packed == nullptr) {
    return absl::UnimplementedError(
        "the model computes the weight of _weight_int4pack_mm_for_cpu as it "
        "runs; pack it before exporting, and keep it in a buffer");
  }
  if (packed->dtype != DType::kUInt8 || packed->rank() != 2 ||
      packed->numel() == 0 || !core::IsContiguous(packed) ||
      packed->sizes[0] % kNeonRows != 0 || GroupSize(product) <= 0 ||
      2 * packed->sizes[1] % GroupSize(product) != 0)
    return Damaged("an int4 weight does not have the shape of a packed one");
  return absl::OkStatus();
}

// A matrix of int8 from -8 to 7. A panel has its columns one after another. In
// a full panel of x86, a byte holds a row of each half; elsewhere, neighbours.
Value Unpacked(const core::Tensor& packed, int64_t panel_rows) {
  const int64_t rows = packed.sizes[0];
  const int64_t columns = 2 * packed.sizes[1];
  core::RunContext context;
  Value matrix =
      core::NewContiguousTensor(DType::kInt8, {rows, columns}, context);
  if (!context.ok()) throw std::bad_alloc();
  const auto* byte = reinterpret_cast<const uint8_t*>(packed.data());
  for (int64_t first = 0; first < rows; first += panel_rows) {
    const int64_t half = std::min(panel_rows, rows - first) / 2;
    const bool by_halves = panel_rows != kNeonRows && 2 * half == panel_rows;
    char* const panel = matrix.tensor()->data() + first * columns;
    for (int64_t column = 0; column < columns; ++column) {
      for (int64_t i = 0; i < half; ++i, ++byte) {
        const int64_t low = by_halves ? i : 2 * i;
        const int64_t high = low + (by_halves ? half : 1);
        panel[low * columns + column] = static_cast<char>((*byte & 15) - 8);
        panel[high * columns + column] = static_cast<char>((*byte >> 4) - 8);
      }
    }
  }
  return matrix;
}

// The quantizer maps each group's extremes to -8 and 7. Read with the wrong
// panels, a group is a mixture of others, and often lacks one of the two.
double GroupsWithoutExtremes(const std::vector<Int4Product>& products,
                             int64_t panel_rows) {
  double count = 0;
  for (const Int4Product& product : products) {
    const Value matrix = Unpacked(*product.packed.tensor(), panel_rows);
    const std::span<const int8_t> integers(
        reinterpret_cast<const int8_t*>(matrix.tensor()->data()),
        matrix.tensor()->numel());
    const size_t size = GroupSize(product);
    for (size_t first = 0; first < integers.size(); first += size) {
      const auto [min, max] =
          std::ranges::minmax(integers.subspan(first, size));
      count += min != -8 || max != 7 ? 1 : 0;
    }
  }
  return count;
}

// Those of this CPU, as PyTorch would assume, unless others fit the integers
// better than chance explains.
int64_t FindPanelRows(const std::vector<Int4Product>& products) {
  constexpr double kStandardDeviations = 3;
  std::map<int64_t, double> misfits;
  for (const int64_t rows : {kAvx512Rows, kAvx2Rows, kNeonRows})
    misfits[rows] = GroupsWithoutExtremes(products, rows);
  const auto [best, fewest] = *std::ranges::min_element(
      misfits, {}, [](const auto& entry) { return entry.second; });
  const double here = misfits[PanelRowsOfThisCpu()];
  return here - fewest > kStandardDeviations * std::sqrt(here + fewest)
             ? best
             : PanelRowsOfThisCpu();
}

// A weight is integer * scale + offset, and PyTorch computes in float32.
void Replace(const Int4Product& product, const Value& matrix) {
  graph::Node* const call = product.call;
  graph::Builder b = graph::Builder::Before(call);
  const core::Dims& sizes = matrix.tensor()->sizes;
  const auto in_float32 = [&](Var* tensor) {
    return b.Call("aten::to.dtype",
                  {tensor, b.Constant(static_cast<int>(DType::kFloat32))});
  };
  // From [groups, rows, 2] to [rows, groups, 1].
  const auto of_groups = [&](int which) {
    Var* const both =
        b.Call("aten::permute", {call->input(3), b.IntList({1, 0, 2})});
    return in_float32(
        b.Call("aten::narrow",
               {both, b.Constant(2), b.Constant(which), b.Constant(1)}));
  };
  Var* const integers = b.Call(
      "aten::reshape",
      {b.Constant(matrix), b.IntList({sizes[0], -1, GroupSize(product)})});
  Var* const scaled =
      b.Call("aten::mul.Tensor", {in_float32(integers), of_groups(0)});
  Var* const weight = b.Call(
      "aten::reshape", {b.Call("aten::add.Tensor", {scaled, of_groups(1)}),
                        b.IntList({sizes[0], sizes[1]})});
  Var* const result =
      b.Call("aten::linear", {in_float32(call->input(0)), weight});
  call->output()->ReplaceUsesWith(
      b.Call("aten::type_as", {result, call->input(0)}));
  call->Erase();
}

}  // namespace

absl::Status ReplaceInt4Products(const std::vector<Int4Product>& products) {
  for (const Int4Product& product : products)
    WHITTLE_RETURN_IF_ERROR(Check(product));
  const int64_t panel_rows = FindPanelRows(products);
  std::map<const core::Tensor*, Value> matrices;
  for (const Int4Product& product : products) {
    Value& matrix = matrices[product.packed.tensor()];
    if (matrix.is_none())
      matrix = Unpacked(*product.packed.tensor(), panel_rows);
    Replace(product, matrix);
  }
  return absl::OkStatus();
}

}  // namespace whittle::compiler::pt2

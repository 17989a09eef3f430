#include "compiler/ties.h"

#include <algorithm>
#include <array>
#include <memory>
#include <utility>
#include <vector>

#include "catalog/catalog.h"
#include "catalog/custom_ops.h"
#include "model/values.h"
#include "runtime/kernels/elementwise/cast.h"
#include "runtime/kernels/quantized/decomposed.h"
#include "runtime/kernels/support/half.h"

namespace whittle::compiler {
namespace {

constexpr uint32_t kQuantizerKey =
    KernelKey(kernels::kDecomposedQuantize.id, DType::kFloat32);
constexpr int kReals = 2;  // Among its buffers. The scales follow.

// In steps. Float32 is about this far out after a long sum, at worst.
constexpr double kShifts[kTieBreakers] = {0x1p-12,  -0x1p-12, 0x1p-10,
                                          -0x1p-10, 0x1p-8,   -0x1p-8};

template <int kBreaker>
bool QuantizeShifted(const void* untyped, const KernelArguments& arguments) {
  const auto& params = *static_cast<const kernels::DecomposedParams*>(untyped);
  const auto [outer, channels, inner] = params.lanes;
  const kernels::Buffers buffers(arguments);
  std::vector<float> reals(outer * channels * inner);
  for (int64_t i = 0; i < std::ssize(reals); ++i) {
    const double step = kernels::OfChannel(buffers.at<double>(kReals + 1),
                                           params.scale, i / inner % channels);
    reals[i] = static_cast<float>(buffers.at<float>(kReals)[i] +
                                  kShifts[kBreaker] * step);
  }
  KernelArguments shifted = arguments;
  shifted.buffers[kReals] = reals.data();
  return core::FindKernel(catalog::ToolRuntime(), kQuantizerKey)(untyped,
                                                                 shifted);
}

constexpr KernelFunction kQuantizers[kTieBreakers] = {
    QuantizeShifted<0>, QuantizeShifted<1>, QuantizeShifted<2>,
    QuantizeShifted<3>, QuantizeShifted<4>, QuantizeShifted<5>};

// In steps of a 16-bit float. An integer weight that was rounded to 16 bits
// moves a sum by a good part of one.
constexpr double kHalfShifts[kTieBreakers] = {0x1p-6,  -0x1p-6, 0x1p-4,
                                              -0x1p-4, 0x1p-2,  -0x1p-2};

template <typename Half, int kBreaker>
bool CastShifted(const void* params, const KernelArguments& arguments) {
  constexpr double kStep =
      std::is_same_v<Half, kernels::Float16> ? 0x1p-11 : 0x1p-8;
  return kernels::internal::Map(
      [](double x) -> Half {
        return Half::From(
            static_cast<float>(x * (1 + kStep * kHalfShifts[kBreaker])));
      },
      params, arguments);
}

template <typename Half>
constexpr KernelFunction kCasts[kTieBreakers] = {
    CastShifted<Half, 0>, CastShifted<Half, 1>, CastShifted<Half, 2>,
    CastShifted<Half, 3>, CastShifted<Half, 4>, CastShifted<Half, 5>};

// The tools' runtime with those kernels replaced.
struct Variant {
  std::vector<core::KernelEntry> kernels;
  Runtime runtime;
};

}  // namespace

bool HasTies(const model::Model& model) {
  for (const auto& [dtype, bytes] : model::TensorBytes(model.program())) {
    if (Contains(kHalfDTypes, dtype)) return true;
  }
  for (const core::Function& function : model.program().functions) {
    for (const core::OperatorUse& use : function.operators) {
      const catalog::Operator* const op =
          catalog::FindOperator(use.name.text());
      if (op != nullptr &&
          std::ranges::count(op->kernels(), kernels::kDecomposedQuantize.id,
                             &kernels::KernelInfo::id) > 0)
        return true;
    }
  }
  return false;
}

model::Model WithOtherTies(const model::Model& model, int breaker) {
  // A runtime must outlive its models.
  static auto& variants = *new std::array<Variant, kTieBreakers>;
  Variant& variant = variants.at(breaker);
  if (variant.kernels.empty()) {
    Runtime& runtime = variant.runtime = catalog::ToolRuntime();
    variant.kernels.assign(runtime.kernels,
                           runtime.kernels + runtime.kernel_count);
    const auto replace = [&](uint32_t key, KernelFunction function) {
      std::ranges::find(variant.kernels, key, &core::KernelEntry::key)
          ->function = function;
    };
    replace(kQuantizerKey, kQuantizers[breaker]);
    replace(KernelKey(kernels::kFromFloat64.id, DType::kFloat16),
            kCasts<kernels::Float16>[breaker]);
    replace(KernelKey(kernels::kFromFloat64.id, DType::kBFloat16),
            kCasts<kernels::BFloat16>[breaker]);
    runtime.kernels = variant.kernels.data();
  }
  std::unique_ptr<core::Program> program = model::CopyProgram(model.program());
  program->runtime = &variant.runtime;
  return {std::move(program), model.file(), {}};
}

}  // namespace whittle::compiler

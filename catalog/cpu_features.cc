#include "catalog/cpu_features.h"

#include <algorithm>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/substitute.h"
#include "runtime/kernels/conv/convolution.h"
#include "runtime/kernels/conv/gate.h"
#include "runtime/kernels/conv/packed.h"
#include "runtime/kernels/elementwise/cast.h"
#include "runtime/kernels/elementwise/comparisons.h"
#include "runtime/kernels/gemm/matmul.h"
#include "runtime/kernels/gemm/panel.h"
#include "runtime/kernels/narrow/rounded.h"
#include "runtime/kernels/nn/attention.h"
#include "runtime/kernels/nn/cached_attention.h"
#include "runtime/kernels/nn/normalization.h"
#include "runtime/kernels/nn/pooling.h"
#include "runtime/kernels/nn/recurrent.h"
#include "runtime/kernels/nn/softmax.h"
#include "runtime/kernels/quantized/decomposed.h"
#include "runtime/kernels/quantized/dynamic_quantized.h"
#include "runtime/kernels/quantized/integer_layers.h"
#include "runtime/kernels/quantized/integer_weights.h"
#include "runtime/kernels/quantized/quantized_convolution.h"
#include "runtime/kernels/reduction/reduce.h"
#include "runtime/kernels/support/variants.h"

namespace whittle::catalog {
namespace {

using kernels::Cpu;

struct Spelling {
  Cpu cpu;
  std::string_view name;
  std::string_view enumerator;
};

#define WHITTLE_SPELLING(name, cpu, ...) {Cpu::cpu, #name, #cpu},
constexpr Spelling kSpellings[] = {WHITTLE_EVERY_CPU(WHITTLE_SPELLING, )};
static_assert(std::size(kSpellings) + 1 == kernels::kCpuCount);

const Spelling& SpellingOf(Cpu cpu) {
  return *std::ranges::find(kSpellings, cpu, &Spelling::cpu);
}

#define WHITTLE_ENUMERATOR(name, cpu, ...) Cpu::cpu,
#define WHITTLE_SET(CPUS) CpuFeatures({CPUS(WHITTLE_ENUMERATOR, )})

// What WHITTLE_KERNEL_WITH_VARIANTS defines. The full runtime does not link if
// this names more.
CpuFeatures VariantsOf(const kernels::KernelInfo& kernel) {
  using namespace kernels;  // NOLINT(google-build-using-namespace)
  CpuFeatures vectors = WHITTLE_SET(WHITTLE_VECTOR_CPUS);
  const CpuFeatures panels = WHITTLE_SET(WHITTLE_PANEL_CPUS);
  const CpuFeatures integers = WHITTLE_SET(WHITTLE_INTEGER_CPUS);
  static const auto& by_id = *new std::map<uint32_t, CpuFeatures>{
      {kMatMul.id, vectors},
      {kConvolution.id, vectors},
      {kTransposedConvolution.id, vectors},
      {kPackedConvolution.id, panels},
      {kActivatedConvolution.id, panels},
      {kWinograd.id, panels},
      {kActivatedWinograd.id, panels},
      {kActivatedDepthwise.id, vectors},
      {kGateChannels.id, vectors},
      {kPackedDepthwise.id, vectors},

      {kAveragePoolPixels.id, vectors},
      {kMaxPoolPixels.id, vectors},
      {kSoftmax.id, vectors},
      {kAttention.id, vectors},
      {kAttendToFloat32.id, vectors},
      {kAttendToFloat16.id, vectors},
      {kAttendToBFloat16.id, vectors},
      {kChannelMoments.id, vectors},
      {kNormalizeRows.id, vectors},

      {kLstm.id, vectors},
      {kGru.id, vectors},
      {kRnnTanh.id, vectors},
      {kRnnRelu.id, vectors},

      {kSum.id, vectors},
      {kMean.id, vectors},
      {kProduct.id, vectors},
      {kLargest.id, vectors},
      {kSmallest.id, vectors},
      {kEuclideanNorm.id, vectors},

      {kDecomposedQuantize.id, vectors},
      {kChooseScales.id, vectors},
      {kQuantizedAdd.id, vectors},
      {kByteProduct.id, vectors},
      {kIntegerAdd.id, vectors},
      {kIntegerLinear.id, integers},
      {kIntegerConvolution.id, integers},
      {kDynamicLinear.id, integers},
      {kDynamicRecurrent.id, integers},
      {kQuantizedConvolution.id, integers},
      {kRoundedInt8Linear.id, WHITTLE_SET(WHITTLE_ROUNDED_CPUS)},
      {kRoundedInt4Linear.id, WHITTLE_SET(WHITTLE_ROUNDED_CPUS)},
  };
  if (const auto found = by_id.find(kernel.id); found != by_id.end())
    return found->second;
  for (size_t form = 0; form < std::size(kNarrowLinear); ++form) {
    if (kernel.id == kNarrowLinear[form].id ||
        kernel.id == kWidenPanels[form].id)
      return vectors;
  }
  // Every other ElementKernel repays its variants.
  for (const uint32_t id :
       {kWiden.id, kFromInt64.id, kFromFloat64.id, kEqual.id, kNotEqual.id,
        kLess.id, kLessEqual.id, kGreater.id, kGreaterEqual.id, kIsNan.id,
        kIsInf.id, kIsFinite.id, kSignBit.id, kIsClose.id}) {
    if (kernel.id == id) return {};
  }
  return kernel.has_element_function ? vectors : CpuFeatures();
}

CpuFeatures Nearest(const CpuFeatures& wanted, const CpuFeatures& defined) {
  CpuFeatures nearest;
  for (Cpu cpu : wanted) {
    while (cpu != Cpu::kPlain && !defined.contains(cpu)) cpu = BaseOf(cpu);
    if (cpu != Cpu::kPlain) nearest.insert(cpu);
  }
  return nearest;
}

}  // namespace

absl::StatusOr<CpuFeatures> ParseCpuFeatures(std::string_view names) {
  CpuFeatures features;
  for (const std::string_view word :
       absl::StrSplit(names, absl::ByAnyChar(", "), absl::SkipEmpty())) {
    const std::string name = absl::AsciiStrToLower(word);
    const auto* const found =
        std::ranges::find(kSpellings, name, &Spelling::name);
    if (found != std::end(kSpellings)) {
      features.insert(found->cpu);
    } else if (name == "all") {
      features.merge(AllCpuFeatures());
    } else if (name != "none") {
      std::string known;
      for (const Spelling& spelling : kSpellings)
        absl::StrAppend(&known, spelling.name, ", ");
      return absl::InvalidArgumentError(
          absl::StrCat("cpu_features has \"", word, "\", which is not one of ",
                       known, "all and none"));
    }
  }
  return features;
}

CpuFeatures AllCpuFeatures() {
  CpuFeatures features = WHITTLE_SET(WHITTLE_EVERY_CPU);
  features.erase(Cpu::kRelaxedSimd);
  return features;
}

void UseOnly(const CpuFeatures& features) {
  for (const Cpu cpu : AllCpuFeatures()) {
    if (std::ranges::none_of(features,
                             [&](Cpu kept) { return Extends(kept, cpu); }))
      kernels::Disable(cpu);
  }
}

CpuFeatures VariantsToLink(const kernels::KernelInfo& kernel, DType dtype,
                           const CpuFeatures& wanted) {
  if (dtype != DType::kFloat32 && kernel.dtypes != kernels::kUntyped) return {};
  return Nearest(wanted, VariantsOf(kernel));
}

std::string BestKernelSource(std::string_view symbol,
                             const CpuFeatures& variants,
                             std::string_view scope,
                             std::string& declarations) {
  const std::string declaration =
      absl::StrCat("bool ", symbol, "(const void*, const KernelArguments&);");
  absl::StrAppend(&declarations, declaration, "\n");
  std::string best = absl::StrCat(scope, symbol);
  for (const Cpu cpu : variants) {
    const Spelling& spelling = SpellingOf(cpu);
    absl::StrAppend(&declarations, "namespace on_", spelling.name, " { ",
                    declaration, " }\n");
    best = absl::Substitute("$0kPrefer<$0Cpu::$1, $0on_$2::$3, $4>", scope,
                            spelling.enumerator, spelling.name, symbol, best);
  }
  return best;
}

std::string BestLoopSource(std::string_view loop, const CpuFeatures& wanted) {
  std::string best = absl::Substitute("kVectorised<Cpu::kPlain, $0>", loop);
  for (const Cpu cpu : Nearest(wanted, WHITTLE_SET(WHITTLE_VECTOR_CPUS))) {
    best = absl::Substitute("kPrefer<Cpu::$0, kVectorised<Cpu::$0, $1>, $2>",
                            SpellingOf(cpu).enumerator, loop, best);
  }
  return best;
}

}  // namespace whittle::catalog

// The CPU features by name, and the variants that kernels have for them.

#ifndef WHITTLE_CATALOG_CPU_FEATURES_H_
#define WHITTLE_CATALOG_CPU_FEATURES_H_

#include <set>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "runtime/kernels/kernel.h"
#include "runtime/kernels/support/cpu.h"

namespace whittle::catalog {

using CpuFeatures = std::set<kernels::Cpu>;

// What is linked unless the user says otherwise.
inline constexpr char kDefaultCpuFeatures[] = "avx2";

// Takes names between commas, "all" or "none".
absl::StatusOr<CpuFeatures> ParseCpuFeatures(std::string_view names);

// Those that can be detected, so that linking them excludes no CPU.
CpuFeatures AllCpuFeatures();

// Keeps this process's kernels to these features and those that they extend.
void UseOnly(const CpuFeatures& features);

// The variants to link. For a feature that the kernel has no variant for, that
// is its variant for the feature which that one extends.
CpuFeatures VariantsToLink(const kernels::KernelInfo& kernel, DType dtype,
                           const CpuFeatures& wanted);

// C++ for the best of a kernel's variants, in
// runtime/kernels/support/dispatch.h's terms. `scope` is how the source names
// whittle::kernels. It adds the functions' declarations, for that namespace, to
// `declarations`.
std::string BestKernelSource(std::string_view symbol,
                             const CpuFeatures& variants,
                             std::string_view scope, std::string& declarations);

// The same for the copies of a loop that `loop` names.
std::string BestLoopSource(std::string_view loop, const CpuFeatures& wanted);

}  // namespace whittle::catalog

#endif  // WHITTLE_CATALOG_CPU_FEATURES_H_

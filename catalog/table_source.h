// Prints the constant table that makes a runtime out of the operator library.

#ifndef WHITTLE_CATALOG_TABLE_SOURCE_H_
#define WHITTLE_CATALOG_TABLE_SOURCE_H_

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "catalog/cpu_features.h"
#include "catalog/dtype_flow.h"

namespace whittle::catalog {

enum class Linkage { kNameOnly, kLinked };

struct TableContents {
  // Operators and custom classes. One that the catalog lacks must be name-only.
  std::map<std::string, Linkage, std::less<>> operators;
  KernelNeeds kernels;
  std::set<std::string> features;  // Among catalog/features.h.
};

// Every operator and feature, and every kernel at every dtype.
TableContents FullTable();

// The name in whittle::kernels of the kernel's function for a dtype.
std::string KernelSymbol(const KernelInfo& kernel, DType dtype);

// The name of the function that the operator's entry points to: in whittle::ops
// for the functional form, and in the table's source for the others.
std::string EntrySymbol(const Operator& op);

struct KernelRow {
  const KernelInfo* kernel;
  DType dtype;
};

// The table's kernel entries, by key, which is their order.
std::map<uint32_t, KernelRow> KernelRows(const KernelNeeds& needs);

// The names of the table's two arrays. They differ between the runtimes of one
// program, so that the sizer can tell them apart.
std::string OperatorArrayName(std::string_view function);
std::string KernelArrayName(std::string_view function);

// A C++ source and header that define whittle::runtimes::FUNCTION().
std::string TableSource(const TableContents& contents,
                        std::string_view function,
                        const CpuFeatures& cpu_features = {});
std::string TableHeader(std::string_view function);
// The main function of its runner.
std::string RunnerSource(std::string_view function);

}  // namespace whittle::catalog

#endif  // WHITTLE_CATALOG_TABLE_SOURCE_H_

#include "catalog/custom_ops.h"

#include <dlfcn.h>

#include <algorithm>
#include <deque>
#include <filesystem>
#include <set>
#include <vector>

#include "absl/strings/str_cat.h"
#include "catalog/catalog.h"
#include "catalog/full_runtime.h"
#include "runtime/custom_op.h"
#include "util/status_macros.h"

namespace whittle::catalog {
namespace {

// A copy of the full runtime's table that can grow.
struct Table {
  Runtime runtime = runtimes::Full();
  std::deque<std::string> texts;  // What the added entries point to.
  std::vector<core::OperatorEntry> operators{
      runtime.operators, runtime.operators + runtime.operator_count};
  std::vector<core::KernelEntry> kernels{
      runtime.kernels, runtime.kernels + runtime.kernel_count};
  std::set<void*> libraries;
};

Table& TheTable() {
  static Table& table = *new Table;
  return table;
}

absl::Status CheckSchema(const Schema& schema, int listed_results) {
  const auto fault = [](std::string_view text) {
    return absl::InvalidArgumentError(text);
  };
  bool has_tensor = false;
  for (size_t i = 0; i < schema.arguments.size(); ++i) {
    const Argument& argument = schema.arguments[i];
    if (argument.is_annotated())
      return fault(
          "it cannot change or alias its arguments; return a new tensor");
    if (argument.element_type() != "Tensor") continue;
    if (argument.type.ends_with("]") || argument.type.ends_with("]?"))
      return fault("it cannot take a list of tensors; stack them");
    if (!has_tensor && argument.type != "Tensor")
      return fault("its first tensor cannot be optional");
    if (i >= CustomBuffers::kMaxInputs)
      return fault("its tensors must be among its first 8 arguments");
    has_tensor = true;
  }
  if (!has_tensor || schema.variadic)
    return fault("it must take a tensor, and a fixed number of arguments");
  const auto count = std::ssize(schema.results);
  if (count < 1 || count > CustomBuffers::kMaxOutputs ||
      std::ranges::count(schema.results, "Tensor", &Argument::type) != count) {
    return fault("it must return from 1 to 4 tensors, and nothing else");
  }
  if (listed_results != 0 && listed_results != count)
    return fault("kResults must have one dtype for each result");
  return absl::OkStatus();
}

absl::Status Add(const custom::Registration& registration) {
  const custom::Definition& definition = *registration.definition;
  WHITTLE_ASSIGN_OR_RETURN(Schema schema, ParseSchema(registration.schema));
  WHITTLE_RETURN_IF_ERROR(CheckSchema(schema, registration.listed_results));
  std::vector<DTypeSet> results;
  for (size_t i = 0; i < schema.results.size(); ++i) {
    const DType dtype = definition.results[i];
    results.push_back(dtype == kSameDType ? 0 : SetOf(dtype));
  }
  WHITTLE_ASSIGN_OR_RETURN(
      const Operator* op,
      AddCustomOperator(std::move(schema), registration.function,
                        {.name = registration.name,
                         .dtypes = definition.dtypes,
                         .chosen = kernels::Chosen::kByArguments,
                         .id = definition.kernel_id},
                        std::move(results)));

  Table& table = TheTable();
  const std::string& text =
      table.texts.emplace_back(op->schema.name + '\0' + op->signature);
  table.operators.push_back({text.c_str(), registration.function,
                             static_cast<uint16_t>(op->schema.name.size() + 1),
                             static_cast<uint8_t>(op->schema.results.size())});
  for (DType dtype : DTypesIn(definition.dtypes)) {
    table.kernels.push_back({KernelKey(definition.kernel_id, dtype),
                             registration.kernels[static_cast<int>(dtype)]});
  }
  std::ranges::sort(table.kernels, {}, &core::KernelEntry::key);
  table.runtime.operators = table.operators.data();
  table.runtime.operator_count = static_cast<int>(table.operators.size());
  table.runtime.kernels = table.kernels.data();
  table.runtime.kernel_count = static_cast<int>(table.kernels.size());
  return absl::OkStatus();
}

}  // namespace

absl::Status LoadCustomOps(const std::string& path) {
  // A bare name would be looked for among the system's libraries.
  void* const library =
      dlopen((std::filesystem::path(".") / path).c_str(), RTLD_NOW);
  if (library == nullptr) {
    return absl::InvalidArgumentError(
        absl::StrCat("cannot load custom operators: ", dlerror()));
  }
  if (!TheTable().libraries.insert(library).second) return absl::OkStatus();
  const auto entry = reinterpret_cast<custom::PluginEntry>(
      dlsym(library, custom::kPluginEntryName));
  const custom::Registration* next =
      entry != nullptr ? entry(custom::Run) : nullptr;
  if (next == nullptr) {
    return absl::InvalidArgumentError(absl::StrCat(
        path,
        " has no custom operators; build it with this Whittle's "
        "custom_op_library, from sources that use WHITTLE_CUSTOM_OP"));
  }
  for (; next != nullptr; next = next->next) {
    if (const absl::Status status = Add(*next); !status.ok()) {
      return absl::InvalidArgumentError(absl::StrCat(
          "the custom operator ", next->schema, ": ", status.message()));
    }
  }
  return absl::OkStatus();
}

const Runtime& ToolRuntime() { return TheTable().runtime; }

}  // namespace whittle::catalog

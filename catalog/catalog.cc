#include "catalog/catalog.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "catalog/complex_forms.h"
#include "runtime/kernels/complex/complex_copy.h"
#include "runtime/kernels/elementwise/cast.h"
#include "runtime/ops/families.h"
#include "util/status_macros.h"

namespace whittle::catalog {
namespace {

static_assert(kernels::kIntegers == kIntegerDTypes &&
              kernels::kHalves == kHalfDTypes &&
              (kernels::kNumbersAndBool | kernels::kHalves) == kAllDTypes);
static_assert((kernels::kCopy.id & kKernelUntyped) != 0 &&
              (kernels::kWiden.id & kKernelDTypeMask) == 0);

[[noreturn]] void Reject(std::string_view declaration, std::string_view fault) {
  std::fputs(
      absl::StrCat("faulty declaration of ", declaration, ": ", fault, "\n")
          .c_str(),
      stderr);
  std::exit(1);
}

Alias WrittenAlias() { return {.sets = {"a"}, .written = true}; }

// `overload` is empty, or a dot and the name that replaces the schema's own.
Schema InPlaceForm(Schema schema, std::string_view overload) {
  const size_t end = schema.name_without_overload().size();
  if (!overload.empty()) schema.name.replace(end, std::string::npos, overload);
  if (schema.name.starts_with("aten::__")) {
    schema.name.insert(8, "i");  // __and__ becomes __iand__.
  } else {
    schema.name.insert(end, "_");
  }
  schema.arguments[0].name = "self";
  schema.arguments[0].alias = schema.results[0].alias = WrittenAlias();
  return schema;
}

Schema OutForm(Schema schema, std::string_view overload) {
  schema.name = absl::StrCat(schema.name_without_overload(), ".", overload);
  schema.arguments.push_back({.name = "out",
                              .type = "Tensor",
                              .alias = WrittenAlias(),
                              .keyword_only = true});
  schema.results[0].alias = WrittenAlias();
  return schema;
}

void Add(Schema schema, Form form, const ops::Declaration& declaration,
         OperatorsByName& operators) {
  const std::string name = schema.name;
  const absl::StatusOr<std::string> signature = SignatureOf(schema);
  if (!signature.ok()) Reject(name, signature.status().message());
  if (schema.results.size() > core::OperatorCall::kMaxResults)
    Reject(name, "too many results");
  if (const char* const condition = declaration.traits.writes.when;
      condition != nullptr && !schema.IndexOf(condition))
    Reject(name, absl::StrCat("it has no argument ", condition));
  if (!operators
           .emplace(name,
                    Operator{std::move(schema), *signature, form, &declaration})
           .second) {
    Reject(name, "declared twice");
  }
}

void AddForms(std::string_view text, const ops::Declaration& declaration,
              OperatorsByName& operators) {
  std::vector<std::string_view> forms;
  if (const size_t bracket = text.rfind(" [");
      bracket != std::string_view::npos && bracket > text.rfind("->")) {
    forms =
        absl::StrSplit(absl::StripSuffix(text.substr(bracket + 2), "]"), ", ");
    text = text.substr(0, bracket);
  }
  const absl::StatusOr<Schema> schema = ParseSchema(text);
  if (!schema.ok())
    Reject(declaration.function.name, schema.status().message());
  Add(*schema, Form::kFunctional, declaration, operators);
  for (std::string_view form : forms) {
    if (schema->results.size() != 1 || schema->results[0].type != "Tensor") {
      Reject(schema->name,
             "only an operator that returns one tensor has other forms");
    }
    if (absl::ConsumePrefix(&form, "in_place")) {
      Add(InPlaceForm(*schema, form), Form::kInPlace, declaration, operators);
    } else {
      Add(OutForm(*schema, form), Form::kOut, declaration, operators);
    }
  }
}

OperatorsByName CollectOperators() {
  OperatorsByName operators;
  for (const ops::Family* family : ops::AllFamilies()) {
    for (const ops::Declaration& declaration :
         std::span(family->declarations, family->count)) {
      for (std::string_view text :
           absl::StrSplit(declaration.schemas, ';', absl::SkipWhitespace())) {
        AddForms(absl::StripAsciiWhitespace(text), declaration, operators);
      }
    }
  }
  return operators;
}

KernelsByName CollectKernels() {
  std::vector<const KernelInfo*> found = {
      &kernels::kCopy, &kernels::kWiden, &kernels::kFromInt64,
      &kernels::kFromFloat64, &kernels::kComplexCopy};
  for (const auto& [name, op] : AllOperators())
    std::ranges::copy(op.kernels(), std::back_inserter(found));
  for (const ops::ComplexForm* form : AllComplexForms())
    std::ranges::remove_copy(form->kernels, std::back_inserter(found), nullptr);
  KernelsByName by_name;
  std::map<uint32_t, const KernelInfo*> by_id;
  for (const KernelInfo* kernel : found) {
    by_name.emplace(kernel->name, kernel);
    const KernelInfo* const first =
        by_id.emplace(kernel->id, kernel).first->second;
    if (first != kernel)
      Reject(kernel->name,
             absl::StrCat("it has the id of ", first->name, "; rename it"));
  }
  return by_name;
}

OperatorsByName& Operators() {
  static auto& operators = *new OperatorsByName(CollectOperators());
  return operators;
}

KernelsByName& Kernels() {
  static auto& kernels = *new KernelsByName(CollectKernels());
  return kernels;
}

}  // namespace

int Operator::out_count() const {
  return static_cast<int>(
      std::ranges::count_if(schema.arguments, &Argument::is_out));
}

std::vector<const KernelInfo*> Operator::kernels() const {
  return {std::begin(declaration->kernels),
          std::ranges::find(declaration->kernels, nullptr)};
}

const OperatorsByName& AllOperators() { return Operators(); }
const KernelsByName& AllKernels() { return Kernels(); }

absl::StatusOr<const Operator*> AddCustomOperator(
    Schema schema, core::OperatorFunction function, const KernelInfo& kernel,
    std::vector<DTypeSet> results) {
  WHITTLE_ASSIGN_OR_RETURN(std::string signature, SignatureOf(schema));
  const std::string name = schema.name;
  if (FindOperator(name) != nullptr) {
    return absl::AlreadyExistsError(
        "Whittle or another library has it already; remove or rename it");
  }
  if (const KernelInfo* const other = FindKernel(kernel.id)) {
    return absl::AlreadyExistsError(absl::StrCat(
        "its kernel has the id of ", other->name, "; rename its struct"));
  }
  const KernelInfo* const kept = Kernels()[kernel.name] =
      new KernelInfo(kernel);
  return &(Operators()[name] = {
               .schema = std::move(schema),
               .signature = std::move(signature),
               .declaration = new ops::Declaration{{function, kernel.name},
                                                   ops::DTypeRule::kFirst,
                                                   {kept},
                                                   "",
                                                   ops::kPure},
               .custom_results = std::move(results)});
}

const Operator* FindOperator(std::string_view name) {
  const auto found = AllOperators().find(name);
  return found == AllOperators().end() ? nullptr : &found->second;
}

const KernelInfo* FindKernel(std::string_view name) {
  const auto found = AllKernels().find(name);
  return found == AllKernels().end() ? nullptr : found->second;
}

const KernelInfo* FindKernel(uint32_t id) {
  for (const auto& [name, kernel] : AllKernels()) {
    if (kernel->id == id) return kernel;
  }
  return nullptr;
}

std::vector<DType> DTypesIn(DTypeSet set) {
  std::vector<DType> dtypes;
  for (DType dtype : kEveryDType) {
    if (Contains(set, dtype)) dtypes.push_back(dtype);
  }
  return dtypes;
}

std::optional<DType> ParseDType(std::string_view name) {
  static constexpr std::pair<std::string_view, DType> kAliases[] = {
      {"float", DType::kFloat32},
      {"double", DType::kFloat64},
      {"half", DType::kFloat16},
      {"long", DType::kInt64},
      {"int", DType::kInt32},
      {"short", DType::kInt16},
      {"char", DType::kInt8},
      {"byte", DType::kUInt8},
      {"complexfloat", DType::kComplex64},
      {"complexdouble", DType::kComplex128}};
  const std::string lower =
      absl::AsciiStrToLower(absl::StripPrefix(name, "torch."));
  for (DType dtype : kEveryDType) {
    if (lower == DTypeName(dtype)) return dtype;
  }
  for (const auto& [alias, dtype] : kAliases) {
    if (lower == alias) return dtype;
  }
  return std::nullopt;
}

std::string DTypeNames(DTypeSet set) {
  return absl::StrJoin(DTypesIn(set), ", ", [](std::string* out, DType dtype) {
    *out += DTypeName(dtype);
  });
}

}  // namespace whittle::catalog

#include "compiler/import/pt2/tensor_subclass.h"

#include "absl/strings/str_cat.h"
#include "compiler/graph/constants.h"
#include "runtime/core/tensor.h"
#include "runtime/loader/pickle.h"
#include "runtime/loader/zip.h"

namespace whittle::compiler::pt2 {
namespace {

using core::Kind;
using core::Value;

// The arguments of torch._tensor._rebuild_from_type_v2.
enum { kFunction, kClass, kArguments, kState };

std::string_view Callee(const Value& call) {
  return call.is(Kind::kObject) ? call.sequence()->type.text() : "";
}

const Value& ArgumentsOf(const Value& call) {
  return call.is(Kind::kObject) ? call.sequence()->attributes : Value::None();
}

}  // namespace

absl::StatusOr<Value> ReadTensorSubclass(const std::string& path,
                                         const Value& record) {
  core::RunContext context;
  core::Vector<core::PendingState> objects;
  loader::ZipArchive zip;
  Value subclass;
  if (zip.Open({record.storage()->data, record.storage()->size},
               context.status)) {
    subclass = loader::UnpicklePython(
        zip.Find("", "data.pkl", context.status),
        {&zip, record.storage(), "data/", &objects}, context);
  }
  if (IsTensorSubclass(subclass)) return subclass;
  const std::string_view name = ArgumentsOf(subclass)[kClass].text();
  return absl::UnimplementedError(absl::StrCat(
      path, " is a tensor subclass or a custom object that Whittle cannot read",
      context.ok() && name.empty()
          ? ""
          : absl::StrCat(" (", context.ok() ? name : context.status.message(),
                         ")"),
      "; export the model with plain tensors"));
}

bool IsTensorSubclass(const Value& value) {
  return Callee(value) == "torch._tensor._rebuild_from_type_v2" &&
         std::string_view(ArgumentsOf(value)[kFunction].text()) ==
             "torch._utils._rebuild_wrapper_subclass";
}

std::string SubclassName(const Value& subclass) {
  return ArgumentsOf(subclass)[kClass].text();
}

std::optional<DType> SubclassDType(const Value& subclass) {
  const std::string_view name = ArgumentsOf(subclass)[kArguments][1].text();
  for (const DType dtype :
       {DType::kFloat32, DType::kFloat16, DType::kBFloat16}) {
    if (name == absl::StrCat("torch.", DTypeName(dtype))) return dtype;
  }
  return std::nullopt;
}

Value SubclassMember(const Value& subclass, std::string_view name) {
  const Value& state = ArgumentsOf(subclass)[kState];
  if (!state.is(Kind::kDict)) return Value();
  return state[core::FindKey(state.sequence(), graph::StringOf(name))];
}

}  // namespace whittle::compiler::pt2

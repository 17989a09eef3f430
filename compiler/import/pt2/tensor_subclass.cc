#include "compiler/import/pt2/tensor_subclass.h"

#include <cstdint>
#include <utility>

#include "absl/strings/str_cat.h"
#include "compiler/graph/constants.h"
#include "runtime/core/tensor.h"
#include "runtime/loader/pickle.h"
#include "runtime/loader/pickle_opcodes.h"
#include "runtime/loader/pickled_calls.h"
#include "runtime/loader/zip.h"

namespace whittle::compiler::pt2 {
namespace {

using core::Kind;
using core::Value;

// The arguments of torch._tensor._rebuild_from_type_v2.
enum { kFunction, kClass, kArguments, kState };

// How many bytes follow the opcode at `at`.
int64_t OperandSize(loader::Bytes pickle, int64_t at) {
  switch (static_cast<uint8_t>(pickle.data[at])) {
    case loader::kProto:
    case loader::kBinInt1:
    case loader::kBinGet:
    case loader::kBinPut:
      return 1;
    case loader::kBinInt2:
      return 2;
    case loader::kBinInt:
    case loader::kLongBinGet:
    case loader::kLongBinPut:
      return 4;
    case loader::kBinFloat:
      return 8;
    case loader::kLong1:
      return 1 + pickle.Number(at + 1, 1);
    case loader::kBinUnicode:
      return 4 + pickle.Number(at + 1, 4);
    case loader::kGlobal: {  // Two lines.
      const std::string_view text(pickle.data, pickle.size);
      const size_t end = text.find('\n', text.find('\n', at) + 1);
      return end != std::string_view::npos && std::cmp_greater(end, at)
                 ? static_cast<int64_t>(end) - at
                 : pickle.size;
    }
    default:
      return 0;
  }
}

// The loader refuses to call a function that it does not know, but it makes an
// inert object of any class, with the arguments as its attributes.
std::string WithCallsAsObjects(loader::Bytes pickle) {
  std::string changed(pickle.data, pickle.data + pickle.size);
  for (int64_t at = 0; at < pickle.size; at += 1 + OperandSize(pickle, at)) {
    if (changed[at] == loader::kReduce)
      changed[at] = static_cast<char>(loader::kNewObj);
  }
  return changed;
}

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
    const std::string pickle =
        WithCallsAsObjects(zip.Find("", "data.pkl", context.status));
    subclass =
        loader::Unpickle({pickle.data(), std::ssize(pickle)},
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

absl::StatusOr<Value> SubclassMember(const Value& subclass,
                                     std::string_view name) {
  const Value& state = ArgumentsOf(subclass)[kState];
  if (!state.is(Kind::kDict)) return Value();
  Value member = state[core::FindKey(state.sequence(), graph::StringOf(name))];
  if (Callee(member).starts_with("torch._utils._rebuild_parameter"))
    member = Value(ArgumentsOf(member)[0]);
  if (!member.is(Kind::kObject) || IsTensorSubclass(member)) return member;

  // A plain tensor that has attributes of its own is wrapped like a subclass.
  const Value& arguments = ArgumentsOf(member);
  const bool is_wrapped =
      std::string_view(arguments[kClass].text()) == "torch.Tensor";
  core::RunContext context;
  Value tensor = loader::Reduce(
      is_wrapped ? arguments[kFunction].text() : Callee(member).data(),
      is_wrapped ? arguments[kArguments] : arguments, {}, context);
  if (context.ok()) return tensor;
  return absl::UnimplementedError(absl::StrCat("cannot read the ", name,
                                               " of a ", SubclassName(subclass),
                                               ": ", context.status.message()));
}

}  // namespace whittle::compiler::pt2

#include "compiler/import/torchscript/pickles.h"

#include <optional>
#include <string_view>

#include "absl/strings/match.h"
#include "catalog/custom_ops.h"
#include "compiler/graph/constants.h"
#include "compiler/import/torchscript/error.h"
#include "model/limits.h"
#include "runtime/core/tensor.h"
#include "runtime/loader/pickled_calls.h"
#include "runtime/loader/unpickler.h"

namespace whittle::compiler::torchscript {
namespace {

using core::Kind;
using core::Value;

// Adds to what the runtime's loader knows.
struct HostCalls {
  struct Source : loader::PickleSource {
    Value tensors;
  };

  static Value LoadStorage(const Value& id, const Source& source,
                           core::RunContext& context) {
    return loader::LoadStorage(
        graph::SequenceOf(Kind::kTuple,
                          {id[0], id[1], id[2], graph::StringOf("cpu"), id[4]}),
        source, context);
  }

  static Value Reduce(const char* function, const Value& args,
                      const Source& source, core::RunContext& context) {
    const std::string_view name = function;
    if (name.starts_with("__torch__.")) return args;
    if (name == "torch.device") return Value::Device();
    if (name == "builtins.complex")
      return ComplexNumber(args[0].real(), args[1].real());
    if (name == "torch.jit._pickle.build_tensor_from_id")
      return source.tensors[args[0].integer()];
    // A tensor of a subclass: the function, the class and the arguments.
    if (name == "torch._tensor._rebuild_from_type_v2")
      return loader::Reduce(args[0].text(), args[2], source, context);
    // An empty list has nothing else to tell its type by. The runtime would not
    // know the source's own types.
    if (name == "torch.jit._pickle.restore_type_tag" &&
        args[0].is(Kind::kList) && args[1].is(Kind::kString) &&
        !absl::StrContains(args[1].text(), "__torch__"))
      args[0].sequence()->type = args[1];
    return loader::Reduce(function, args, source, context);
  }
};

}  // namespace

Value ComplexNumber(double real, double imaginary) {
  const Value parts = graph::TensorOf(DType::kFloat64, {2}, {real, imaginary});
  core::RunContext context;
  Value number = core::NewTensor(parts.tensor()->storage, DType::kComplex128,
                                 {}, {}, 0, context);
  ThrowIfError(model::ToStatus(context.status));
  return number;
}

Unpickled ReadPickle(const model::ModelFile& file, const std::string& name,
                     const Value& tensors) {
  const std::string record = name + ".pkl";
  const std::optional<std::string_view> pickle = file.Record(record.c_str());
  if (!pickle) Damaged("record ", record, " is missing");
  core::RunContext context(model::ToolLimits());
  context.status.BeginStage(ErrorCode::kInvalidFile);
  core::Storage* const storage = file.plain().storage();
  loader::ZipArchive zip;
  zip.Open({storage->data, storage->size}, context.status);
  const std::string folder = name + "/";
  core::Vector<core::PendingState> objects;
  const HostCalls::Source source = {{&zip, storage, folder.c_str(), &objects,
                                     catalog::ToolRuntime().quantization},
                                    tensors};
  const Value value =
      // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage)
      loader::Unpickler<HostCalls>({pickle->data(), std::ssize(*pickle)},
                                   source, context)
          .Run();
  ThrowIfError(model::ToStatus(context.status));
  return {value, {objects.begin(), objects.end()}};
}

}  // namespace whittle::compiler::torchscript

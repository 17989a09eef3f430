#include "compiler/aot/body_source.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "catalog/table_source.h"
#include "compiler/aot/loop_source.h"
#include "compiler/aot/params_source.h"
#include "compiler/aot/spelling.h"
#include "runtime/kernels/gemm/matmul.h"

namespace whittle::aot {
namespace {

using Place = Buffer::Place;

constexpr char kSmallMatMul[] = "small_matmul_float32";

std::string SymbolOf(const Launch& launch) {
  constexpr int64_t kMostSmallTerms = 1024;
  if (launch.kernel_id == kernels::kMatMul.id &&
      launch.dtype == DType::kFloat32) {
    kernels::MatMulParams params;
    std::memcpy(&params, launch.params.data(), sizeof(params));
    if (launch.outputs()[0]->sizes.Product() * (params.depth + params.rank) <=
        kMostSmallTerms)
      return kSmallMatMul;
  }
  return catalog::KernelSymbol(KernelOf(launch), launch.dtype);
}

class BodyWriter {
 public:
  BodyWriter(const Launches& model, const Layout& layout,
             const catalog::CpuFeatures& cpu_features)
      : model_(model), layout_(layout), cpu_features_(cpu_features) {}

  BodySource Write(const std::vector<Step>& steps) {
    for (size_t i = 0; i < steps.size(); ++i) {
      const Step& step = steps[i];
      for (const int buffer : layout_.first_used[i]) Initialize(buffer);
      std::vector<std::string> names;
      std::string complaint;
      for (const Launch& launch : step.launches) {
        names.emplace_back(launch.operator_name);
        if (launch.complaint != nullptr) {
          absl::StrAppend(&complaint, complaint.empty() ? "" : ", or ",
                          launch.operator_name, ": ", launch.complaint);
        }
      }
      names.erase(std::ranges::unique(names).begin(), names.end());
      const std::optional<View>& result = step.launches.back().outputs()[0];
      absl::StrAppend(
          &body_.statements, "  // ", absl::StrJoin(names, ", "),
          result ? " -> " + ShapeText(result->sizes) : "", "\n  if (!",
          step.is_loop ? LoopCall(step) : KernelCall(step.launches[0]),
          ")\n    return ",
          StringLiteral(complaint.empty() ? "invalid values" : complaint),
          ";\n");
    }
    absl::StrAppend(&body_.kernel_declarations,
                    "\nnamespace {\nnamespace best {\n", best_kernels_,
                    "template <auto kLoop>\nconstexpr auto kHot = ",
                    catalog::BestLoopSource("kLoop", cpu_features_),
                    ";\n}  // namespace best\n}  // namespace\n");
    return body_;
  }

 private:
  std::string Address(int index, int64_t offset) const {
    const Buffer& buffer = model_.buffers[index];
    if (buffer.place == Place::kWeights || buffer.place == Place::kArena) {
      return absl::StrCat(buffer.place == Place::kArena ? "arena" : "weights",
                          " + ", buffer.offset + offset);
    }
    if (buffer.place == Place::kState)
      return absl::StrCat("state + ", buffer.offset + offset);
    const bool is_input = buffer.place == Place::kInput;
    const std::string name =
        is_input ? InputName(buffer.input) : OutputName(buffer.output);
    return offset == 0
               ? name
               : absl::StrCat("reinterpret_cast<", is_input ? "const " : "",
                              "char*>(", name, ") + ", offset);
  }

  // Launches go on to change what starts as an input, as given numbers or
  // as the model's state.
  void Initialize(int index) {
    const Buffer& buffer = model_.buffers[index];
    std::string source;
    if (buffer.input >= 0 && buffer.place != Place::kInput)
      source = InputName(buffer.input);
    if (layout_.initial_offsets.contains(index))
      source = absl::StrCat("weights + ", layout_.initial_offsets.at(index));
    if (source.empty() || buffer.size == 0) return;
    absl::StrAppend(buffer.is_state ? &body_.reset : &body_.statements,
                    "  std::memcpy(", Address(index, 0), ", ", source, ", ",
                    buffer.size, ");\n");
  }

  // Equal definitions share a name.
  std::string Define(std::string_view before, std::string_view stem,
                     const std::string& after) {
    const auto [entry, is_new] =
        names_.emplace(after, absl::StrCat(stem, names_.size()));
    if (is_new)
      absl::StrAppend(&body_.definitions, before, entry->second, after, "\n");
    return entry->second;
  }

  std::string KernelCall(const Launch& launch) {
    const std::string symbol = SymbolOf(launch);
    if (declared_.insert(symbol).second) {
      const catalog::CpuFeatures variants =
          symbol == kSmallMatMul
              ? catalog::CpuFeatures()
              : catalog::VariantsToLink(KernelOf(launch), launch.dtype,
                                        cpu_features_);
      absl::StrAppend(
          &best_kernels_, "constexpr KernelFunction ", symbol, " = ",
          catalog::BestKernelSource(symbol, variants,
                                    "kernels::", body_.kernel_declarations),
          ";\n");
    }
    const ParamsSource params = WriteParams(launch);
    if (!params.header.empty() && declared_.insert(params.header).second)
      absl::StrAppend(&body_.includes, "#include \"", params.header, "\"\n");
    std::vector<std::string> buffers;
    for (const std::optional<View>& view : launch.operands)
      buffers.push_back(view ? Address(view->buffer, view->offset) : "nullptr");
    while (buffers.back() == "nullptr") buffers.pop_back();
    return absl::StrCat(
        "Launch(", model_.max_threads > 1 ? "pool, " : "", "best::", symbol,
        ", &",
        Define("constexpr auto ", "kParams",
               absl::StrCat(" = ", params.type, params.initializer, ";\n")),
        ",\n              {", absl::StrJoin(buffers, ", "), "})");
  }

  std::string LoopCall(const Step& step) {
    const LoopSource loop = WriteLoop(step);
    std::vector<std::string> arguments;
    for (const View& view : loop.arguments) {
      const Place place = model_.buffers[view.buffer].place;
      arguments.push_back(absl::StrCat(
          "reinterpret_cast<",
          place == Place::kInput || place == Place::kWeights ? "const " : "",
          ElementType(view.dtype), "*>(", Address(view.buffer, view.offset),
          ")"));
    }
    return absl::StrCat(
        loop.is_hot ? "best::kHot<" : "kVectorised<Cpu::kPlain, ",
        Define("[[gnu::always_inline, gnu::flatten]] inline bool ", "Loop",
               loop.text),
        ">(\n          ", absl::StrJoin(arguments, ",\n          "), ")");
  }

  const Launches& model_;
  const Layout& layout_;
  const catalog::CpuFeatures& cpu_features_;
  BodySource body_;
  std::string best_kernels_;
  std::map<std::string, std::string> names_;
  std::set<std::string> declared_;
};

}  // namespace

BodySource WriteBody(const Launches& model, const std::vector<Step>& steps,
                     const Layout& layout,
                     const catalog::CpuFeatures& cpu_features) {
  return BodyWriter(model, layout, cpu_features).Write(steps);
}

std::string InputName(int index) { return absl::StrCat("input", index); }
std::string OutputName(int index) { return absl::StrCat("output", index); }

}  // namespace whittle::aot

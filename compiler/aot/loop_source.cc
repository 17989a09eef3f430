#include "compiler/aot/loop_source.h"

#include <algorithm>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "compiler/aot/element_kernels.h"
#include "compiler/aot/spelling.h"
#include "runtime/base/dtype_set.h"
#include "runtime/kernels/elementwise/map.h"

namespace whittle::aot {
namespace {

constexpr int64_t kLeastHotElements = 16;

// A view that the loop uses.
struct Operand {
  View view;
  std::string value;  // The variable that holds its element, once there is one.
  bool computed = false;  // Whether the loop itself makes `value`.
  bool loaded = false;
  bool stored = false;
  std::vector<int64_t> steps;  // For each of the nested loops.

  bool in_memory() const { return loaded || stored; }

  // Its stride along a dimension of the loop's shape, which it broadcasts to.
  int64_t Stride(int dim, int rank) const {
    const int own = dim - (rank - view.sizes.rank());
    return own < 0 || view.sizes[own] == 1 ? 0 : view.strides[own];
  }
};

class LoopWriter {
 public:
  explicit LoopWriter(const Step& step)
      : step_(step), sizes_(step.launches[0].outputs()[0]->sizes) {}

  LoopSource Write() {
    for (const Launch& launch : step_.launches) AddStatement(launch);
    NestLoops();
    LoopSource loop;
    std::vector<std::string> parameters;
    std::vector<std::string> loads;
    std::vector<std::string> stores;
    bool dense = true;
    for (size_t i = 0; i < operands_.size(); ++i) {
      const Operand& operand = operands_[i];
      if (!operand.in_memory()) continue;
      const std::string_view type = ElementType(operand.view.dtype);
      const std::string element =
          absl::StrCat("p", i, "[", Index(operand), "]");
      loop.arguments.push_back(operand.view);
      loop.is_hot |= operand.view.dtype == DType::kFloat32;
      dense &= operand.steps.back() <= 1;
      parameters.push_back(
          absl::StrCat(operand.stored ? "" : "const ", type, "* p", i));
      if (operand.loaded)
        loads.push_back(
            absl::StrCat("const ", type, " x", i, " = ", element, ";"));
      if (operand.stored)
        stores.push_back(absl::StrCat(element, " = ", operand.value, ";"));
    }
    loop.is_hot &= dense && sizes_.Product() >= kLeastHotElements;

    loop.text = absl::StrCat("(", absl::StrJoin(parameters, ", "),
                             ") {\n  bool valid = true;\n",
                             rounds_ ? "  const Rounder rounded{};\n" : "");
    std::string indent = "  ";
    for (size_t level = 0; level < counts_.size(); ++level, indent += "  ") {
      const bool vector = dense && level + 1 == counts_.size();
      absl::StrAppend(
          &loop.text, indent,
          vector ? "WHITTLE_VECTOR_LOOP\n" : "WHITTLE_SCALAR_LOOP\n", indent,
          "for (int64_t i", level, " = 0; i", level, " < ", counts_[level],
          "; ++i", level, ") {\n");
    }
    for (const auto* lines : {&loads, &statements_, &stores}) {
      for (const std::string& line : *lines)
        absl::StrAppend(&loop.text, indent, line, "\n");
    }
    while (indent.size() > 2) {
      indent.resize(indent.size() - 2);
      absl::StrAppend(&loop.text, indent, "}\n");
    }
    loop.text += "  return valid;\n}\n";
    return loop;
  }

 private:
  Operand& OperandOf(const View& view) {
    const auto found = std::ranges::find(operands_, view, &Operand::view);
    return found != operands_.end() ? *found
                                    : operands_.emplace_back(Operand{view});
  }

  std::string Read(const View& view, const Launch& reader) {
    Operand& operand = OperandOf(view);
    if (operand.value.empty()) {
      operand.loaded = true;
      operand.value = absl::StrCat("x", &operand - operands_.data());
    }
    if (!operand.computed || !IsFloating(view.dtype) || !MayAddToInput(reader))
      return operand.value;
    rounds_ = true;
    return absl::StrCat("rounded(", operand.value, ")");
  }

  void AddStatement(const Launch& launch) {
    kernels::MapParams params;
    std::memcpy(&params, launch.params.data(), sizeof(params));
    std::vector<std::string> arguments;
    for (int i = 1; i < params.operand_count; ++i) {
      const std::optional<View>& input = launch.inputs()[i - 1];
      arguments.push_back(
          input ? Read(*input, launch)
                : ElementLiteral(launch.dtype, params.operands[i].constant));
    }
    const std::string value =
        IsCopy(launch)
            ? arguments[0]
            : absl::StrCat("Valid(", ElementFunction(launch), "(",
                           absl::StrJoin(arguments, ", "), "), valid)");
    const View& out = *launch.outputs()[0];
    Operand& operand = OperandOf(out);
    operand.computed = true;
    operand.stored = !step_.scalars.contains(out.buffer);
    operand.value = absl::StrCat("y", statements_.size());
    statements_.push_back(absl::StrCat("const ", ElementType(out.dtype), " ",
                                       operand.value, " = ", value, ";"));
  }

  // Follows the last output's order in memory, and joins the dimensions that
  // every operand runs on through.
  void NestLoops() {
    const int rank = sizes_.rank();
    const Operand& leader = OperandOf(*step_.launches.back().outputs()[0]);
    std::vector<int> order;
    for (int dim = 0; dim < rank; ++dim) {
      if (sizes_[dim] != 1) order.push_back(dim);
    }
    std::ranges::stable_sort(order, std::greater(),
                             [&](int dim) { return leader.Stride(dim, rank); });
    for (const int dim : order) {
      const bool joins =
          !counts_.empty() &&
          std::ranges::all_of(operands_, [&](const Operand& operand) {
            return !operand.in_memory() ||
                   operand.steps.back() ==
                       operand.Stride(dim, rank) * sizes_[dim];
          });
      if (!joins) counts_.push_back(1);
      counts_.back() *= sizes_[dim];
      for (Operand& operand : operands_) {
        operand.steps.resize(counts_.size());
        operand.steps.back() = operand.Stride(dim, rank);
      }
    }
    if (counts_.empty()) counts_.push_back(1);
    for (Operand& operand : operands_) operand.steps.resize(counts_.size());
  }

  static std::string Index(const Operand& operand) {
    std::vector<std::string> terms;
    for (size_t level = 0; level < operand.steps.size(); ++level) {
      const int64_t step = operand.steps[level];
      if (step != 0)
        terms.push_back(absl::StrCat(
            "i", level, step == 1 ? "" : absl::StrCat(" * ", step)));
    }
    return terms.empty() ? "0" : absl::StrJoin(terms, " + ");
  }

  const Step& step_;
  const core::Dims sizes_;
  std::vector<Operand> operands_;
  std::vector<std::string> statements_;
  std::vector<int64_t> counts_;  // From the outermost loop in.
  bool rounds_ = false;
};

}  // namespace

LoopSource WriteLoop(const Step& step) { return LoopWriter(step).Write(); }

}  // namespace whittle::aot

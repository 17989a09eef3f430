#include "tracer/findings.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace whittle::tracer {
namespace {

using core::Function;
using core::Opcode;

// Scripted models repeat a check in every layer.
constexpr size_t kMostLinesPerMethod = 8;

const core::OperatorUse* OperatorAt(const Function& function, int position) {
  const core::Instruction& instruction = function.code[position];
  return instruction.opcode == Opcode::kOperator
             ? &function.operators[instruction.x]
             : nullptr;
}

std::vector<std::string> DescribeUnrunParts(const Function& function,
                                            const FunctionFlow& flow,
                                            const Recording& recording) {
  std::vector<std::string> lines;
  std::set<std::string> described;
  for (int start = 0, end = 0; start < function.code.size(); start = end + 1) {
    std::set<std::string> operators;
    for (end = start;
         end < function.code.size() && !recording.Ran(function, end); ++end) {
      if (flow.can_return[end] && OperatorAt(function, end) != nullptr) {
        operators.insert(OperatorAt(function, end)->name.text());
      }
    }
    const std::string names = absl::StrJoin(operators, ", ");
    if (names.empty() || !described.insert(names).second) continue;
    const bool is_loop =
        start > 0 && function.code[start - 1].opcode == Opcode::kLoop;
    lines.push_back(absl::StrCat(is_loop ? "a loop body" : "a branch", " of ",
                                 core::MethodName(function), " did not run (",
                                 names, ")"));
  }
  if (lines.size() > kMostLinesPerMethod) {
    const size_t more = lines.size() - kMostLinesPerMethod;
    lines.resize(kMostLinesPerMethod);
    lines.push_back(absl::StrCat(more, " more parts of ",
                                 core::MethodName(function), " did not run"));
  }
  return lines;
}

// The positions that can follow an instruction, whatever the values.
std::vector<int> Successors(const Function& function, int position) {
  const core::Instruction& instruction = function.code[position];
  const Opcode opcode = instruction.opcode;
  std::vector<int> next;
  if (opcode == Opcode::kReturn || opcode == Opcode::kRaise) return next;
  if (opcode != Opcode::kJump) next.push_back(position + 1);
  if (opcode == Opcode::kJump || opcode == Opcode::kJumpIfFalse ||
      opcode == Opcode::kLoop) {
    next.push_back(static_cast<int>(int64_t{position} + instruction.x));
  }
  // The verifier does not look beyond an operator that Whittle lacks.
  std::erase_if(next, [&](int target) {
    return target < 0 || target >= function.code.size();
  });
  return next;
}

// The analysis stops at an operator that Whittle lacks, not knowing its
// results. Beyond one, every path counts.
std::set<std::string> LackedFrom(const Function& function,
                                 std::vector<int> pending) {
  std::set<int> seen(pending.begin(), pending.end());
  std::set<std::string> names;
  while (!pending.empty()) {
    const int position = pending.back();
    pending.pop_back();
    const core::OperatorUse* const use = OperatorAt(function, position);
    if (use != nullptr && !use->runnable()) names.insert(use->name.text());
    for (int next : Successors(function, position)) {
      if (seen.insert(next).second) pending.push_back(next);
    }
  }
  return names;
}

}  // namespace

std::vector<std::string> DescribeUnrunCode(const model::Model& model,
                                           const Flow& flow,
                                           const Recording& recording) {
  std::vector<std::string> lines;
  for (const Function& function : model.program().functions) {
    const auto found = flow.functions.find(&function);
    if (found == flow.functions.end()) continue;
    if (recording.Ran(function)) {
      std::ranges::move(DescribeUnrunParts(function, found->second, recording),
                        std::back_inserter(lines));
    } else {
      lines.push_back(absl::StrCat("the method ", core::MethodName(function),
                                   " did not run"));
    }
  }
  return lines;
}

LackedOperators FindLackedOperators(const model::Model& model, const Flow& flow,
                                    const Recording& recording) {
  LackedOperators lacked;
  const std::vector<const Function*> methods = model.Methods();
  for (const Function& function : model.program().functions) {
    const auto found = flow.functions.find(&function);
    const bool analysed = found != flow.functions.end();
    std::vector<int> reached;
    bool ran = false;
    for (int position = 0; position < function.code.size(); ++position) {
      const core::OperatorUse* const use = OperatorAt(function, position);
      if (use == nullptr || use->runnable()) continue;
      ran |= recording.Ran(function, position);
      if (recording.Ran(function, position) ||
          (analysed && found->second.reachable[position])) {
        reached.push_back(position);
      }
    }
    const bool must_run = analysed &&
                          std::ranges::count(methods, &function) > 0 &&
                          found->second.always_fails;
    for (const std::string& name : ran || must_run
                                       ? LackedFrom(function, reached)
                                       : std::set<std::string>()) {
      lacked.needed.push_back(
          absl::StrCat(name, ", in ", core::MethodName(function)));
    }
    std::set<std::string> possible;
    for (int position : reached)
      possible.insert(OperatorAt(function, position)->name.text());
    for (const std::string& name : possible) {
      lacked.possible.push_back(
          absl::StrCat(name, ", in ", core::MethodName(function)));
    }
  }
  return lacked;
}

}  // namespace whittle::tracer

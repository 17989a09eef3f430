#include "tracer/tracer.h"

#include <algorithm>
#include <cstdio>
#include <filesystem>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "catalog/complex_forms.h"
#include "catalog/quantized_forms.h"
#include "compiler/graph/constants.h"
#include "compiler/graph/type.h"
#include "tracer/findings.h"
#include "tracer/flow.h"
#include "tracer/recording.h"
#include "tracer/selection_yaml.h"
#include "util/status_macros.h"

namespace whittle::tracer {
namespace {

absl::Status Lacks(const model::Model& model,
                   const std::vector<std::string>& lacked) {
  return absl::UnimplementedError(
      absl::StrCat(model.name(), " needs what Whittle does not implement:\n  ",
                   absl::StrJoin(lacked, "\n  "),
                   "\nChange the model so that it does without them, or write "
                   "them yourself and name them in custom_ops."));
}

absl::Status CheckCustomClasses(const model::Model& model) {
  std::set<std::string> lacked;
  for (const core::PendingState& pending : model.program().pending) {
    if (pending.method == nullptr && !pending.custom_class.runnable()) {
      lacked.insert(
          absl::StrCat("the class ", pending.custom_class.name.text()));
    }
  }
  return lacked.empty() ? absl::OkStatus()
                        : Lacks(model, {lacked.begin(), lacked.end()});
}

// Goes on after a failure, to find all the operators that are lacking.
absl::Status RunExamples(const model::Model& model,
                         const std::vector<model::Example>& examples,
                         Recording& recording) {
  absl::Status first_failure;
  for (const model::Example& example : examples) {
    first_failure.Update(
        model.Reload()
            .Call(example.method, model::DeepCopy(example.inputs), &recording)
            .status());
    if (absl::IsResourceExhausted(first_failure)) break;
  }
  if (first_failure.ok() || absl::IsResourceExhausted(first_failure))
    return first_failure;
  return absl::InvalidArgumentError(
      absl::StrCat(first_failure.message(),
                   "\nThe model failed on its example inputs; check their "
                   "number, shapes and dtypes."));
}

// A model's own complaint about a wrong input should survive pruning.
void LinkErrorMessages(const Flow& flow, Selection& selection) {
  for (const auto& [function, facts] : flow.functions) {
    for (int position = 0; position < function->code.size(); ++position) {
      const core::Instruction& instruction = function->code[position];
      if (instruction.opcode != core::Opcode::kOperator ||
          !facts.reachable[position] || facts.can_return[position]) {
        continue;
      }
      const catalog::Operator* const op =
          catalog::FindOperator(function->operators[instruction.x].name.text());
      if (op != nullptr && op->kernels().empty() &&
          op->declaration->dtype_rule == ops::DTypeRule::kNone) {
        selection.Link(*op, {});
      }
    }
  }
}

// A model must load even if no operator uses its quantized or complex tensors.
DTypeSet HeldDTypes(const core::Program& program) {
  DTypeSet held = 0;
  const auto look_in = [&](const core::Value& value) {
    graph::ForEachValue(value, [&](const core::Value& part) {
      held |= graph::Type::Of(part).dtypes;
      return true;
    });
  };
  look_in(program.module);
  for (const core::PendingState& pending : program.pending)
    look_in(pending.state);
  for (const core::Function& function : program.functions)
    look_in(function.constants);
  return held;
}

Selection Select(const model::Model& model, const Recording& recording,
                 const Flow& flow, DTypeMode mode) {
  Selection selection{.features = model.NeededFeatures()};
  for (const core::Function& function : model.program().functions) {
    for (const core::OperatorUse& use : function.operators)
      selection.operators[use.name.text()];
  }
  for (const auto& [name, kernels] : recording.operators())
    selection.Link(*catalog::FindOperator(name), kernels);
  const DTypeSet held = HeldDTypes(model.Reload().program());
  if (mode == DTypeMode::kTraced) {
    LinkErrorMessages(flow, selection);
  } else {
    DTypeSet all = kAllDTypes;
    for (const auto& [name, kernels] : flow.operators)
      all |= catalog::HasComplex(kernels) ? kComplexDTypes : 0;
    for (const auto& [name, kernels] : flow.operators) {
      const catalog::Operator& op = *catalog::FindOperator(name);
      selection.Link(
          op, mode == DTypeMode::kAll ? catalog::KernelsAt(op, all) : kernels);
    }
  }
  if ((held & catalog::kQuantizedDTypes) != 0)
    LinkByName(catalog::kDequantizeResults, false, 0, selection);
  if ((held & kComplexDTypes) != 0 &&
      !catalog::HasComplex(selection.ToTable().kernels))
    LinkByName("aten::view_as_real", false, held & kComplexDTypes, selection);
  // The folder would differ between Bazel's configurations.
  const std::string name = std::filesystem::path(model.name()).filename();
  for (auto& [unused, selected] : selection.operators) selected.models = {name};
  return selection;
}

void PrintNotes(std::vector<std::string>& notes) {
  for (const std::string& note : notes)
    std::fprintf(stderr, "%s\n", note.c_str());
  notes.clear();
}

}  // namespace

absl::StatusOr<DTypeMode> ParseDTypeMode(std::string_view name) {
  if (name == "safe") return DTypeMode::kSafe;
  if (name == "traced") return DTypeMode::kTraced;
  if (name == "all") return DTypeMode::kAll;
  return absl::InvalidArgumentError(
      absl::StrCat("dtypes is \"", name, "\"; use safe, traced or all"));
}

absl::StatusOr<Selection> TraceModel(
    const model::Model& model, const std::vector<model::Example>& examples,
    DTypeMode mode, std::vector<std::string>& notes) {
  const auto note = [&](std::string_view text) {
    notes.push_back(absl::StrCat(model.name(), ": ", text));
  };
  WHITTLE_RETURN_IF_ERROR(CheckCustomClasses(model));
  Recording recording;
  model::Model restored = model.Reload();
  WHITTLE_RETURN_IF_ERROR(restored.RestoreState(&recording));
  absl::Status run = RunExamples(model, examples, recording);
  const Flow flow = AnalyzeFlow(restored, mode == DTypeMode::kAll
                                              ? std::vector<model::Example>()
                                              : examples);

  const LackedOperators lacked = FindLackedOperators(restored, flow, recording);
  if (!lacked.needed.empty()) return Lacks(model, lacked.needed);
  if (!run.ok()) {
    if (absl::IsResourceExhausted(run) ||
        !std::ranges::all_of(examples, &model::Example::made_up))
      return run;
    note(
        "it refuses the inputs made up from its record, so all that their "
        "dtypes can reach is kept; give input_files to run it");
    if (mode == DTypeMode::kTraced) mode = DTypeMode::kSafe;
  }
  for (const std::string& use : lacked.possible) {
    note(absl::StrCat("warning: Whittle does not implement ", use,
                      "; an input that reaches it fails"));
  }
  if (examples.empty()) {
    if (mode != DTypeMode::kAll) {
      note(
          "it has no inputs to run on, so every dtype is kept; give input_dims "
          "for a smaller runtime");
    }
    return Select(restored, recording, flow,
                  mode == DTypeMode::kTraced ? DTypeMode::kSafe : mode);
  }
  for (const std::string& part : DescribeUnrunCode(restored, flow, recording)) {
    note(absl::StrCat(part, mode == DTypeMode::kTraced
                                ? "; it may fail on the device"
                                : "; it is kept"));
  }
  for (const std::string& unknown :
       mode == DTypeMode::kSafe ? flow.unknowns : std::vector<std::string>()) {
    note(absl::StrCat(unknown, ", so every dtype is kept for it"));
  }
  return Select(restored, recording, flow, mode);
}

absl::StatusOr<std::vector<TracedModel>> LoadWithExamples(
    const std::vector<std::string>& paths,
    const std::vector<std::string>& bundles, const model::InputFlags& given,
    const ModelOpener& open, const ExamplesByPath& known) {
  std::vector<TracedModel> models;
  for (size_t i = 0; i < paths.size(); ++i) {
    WHITTLE_ASSIGN_OR_RETURN(
        model::Model model,
        open ? open(paths[i]) : model::Model::Load(paths[i]));
    WHITTLE_RETURN_IF_ERROR(CheckCustomClasses(model));
    WHITTLE_ASSIGN_OR_RETURN(
        std::vector<model::Example> own,
        model::ExamplesFor(model,
                           {.bundle = i < bundles.size() ? bundles[i] : ""}));
    if (known.contains(paths[i])) own = known.at(paths[i]);
    models.push_back({std::move(model), std::move(own)});
  }
  const auto has_forward = [](const TracedModel& traced) {
    const core::Program& program = traced.model.program();
    return core::FindMethod(program, program.module, "forward") != nullptr;
  };
  const auto lacks_inputs = [&](const TracedModel& traced) {
    return has_forward(traced) &&
           std::ranges::count(traced.examples, "forward",
                              &model::Example::method) == 0;
  };
  const bool for_all = std::ranges::none_of(models, lacks_inputs);
  for (TracedModel& traced : models) {
    if (given.empty() || !(for_all || lacks_inputs(traced))) continue;
    // The inputs are for another model, unless none can take them.
    if (!has_forward(traced) && std::ranges::any_of(models, has_forward))
      continue;
    WHITTLE_ASSIGN_OR_RETURN(const std::vector<model::Example> more,
                             model::ExamplesFor(traced.model, given));
    std::erase_if(traced.examples, [](const model::Example& example) {
      return example.made_up && example.method == "forward";
    });
    std::ranges::copy(more, std::back_inserter(traced.examples));
  }
  return models;
}

absl::StatusOr<Selection> Trace(const TraceRequest& request) {
  if (request.models.empty() && request.selected_ops.empty() &&
      request.extra_ops.empty()) {
    return absl::InvalidArgumentError(
        "there is nothing to select; give models, selected_ops or extra_ops");
  }
  WHITTLE_ASSIGN_OR_RETURN(const DTypeMode mode,
                           ParseDTypeMode(request.dtypes));
  std::vector<std::string> notes;
  WHITTLE_ASSIGN_OR_RETURN(Selection selection,
                           ReadSelections(request.selected_ops, notes));
  PrintNotes(notes);
  WHITTLE_RETURN_IF_ERROR(LinkExtraOperators(request.extra_ops, selection));
  WHITTLE_ASSIGN_OR_RETURN(
      const std::vector<TracedModel> models,
      LoadWithExamples(request.models, request.bundles, request.inputs,
                       request.open, request.examples));
  for (const auto& [model, examples] : models) {
    if (models.size() > 1)
      std::fprintf(stderr, "tracing %s\n", model.name().c_str());
    WHITTLE_ASSIGN_OR_RETURN(const Selection needs,
                             TraceModel(model, examples, mode, notes));
    PrintNotes(notes);
    selection.Merge(needs);
  }
  WHITTLE_RETURN_IF_ERROR(AddFeatures(request.build_features, selection));
  return selection;
}

}  // namespace whittle::tracer

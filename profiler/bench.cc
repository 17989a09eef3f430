#include "profiler/bench.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <ostream>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "compiler/import/torchscript/saved_inputs.h"
#include "profiler/profile.h"
#include "runtime/interpreter/session.h"
#include "runtime/interpreter/state.h"
#include "runtime/kernels/tensor/random.h"
#include "runtime/threads.h"
#include "util/files.h"
#include "util/status_macros.h"

namespace whittle::profiler {
namespace {

using core::MemoryPlanner;
using core::Value;

// One context, as an app would have it.
class Runs {
 public:
  Runs(const model::Model& model, const model::Example& example, bool planned,
       Threads& threads)
      : model_(model), session_(model.program()), example_(example) {
    session_.state = interpreter::CopyState(model.program(), context_);
    session_.memory.UseThreads(&threads);
    if (planned) return;
    session_.memory.place = [](core::Resources&, core::Storage& storage) {
      return core::AllocateData(storage, nullptr);
    };
  }

  interpreter::Session& session() { return session_; }
  const Value& result() const { return result_; }

  // Returns its time in milliseconds.
  absl::StatusOr<double> Next() {
    // The model may write to its inputs.
    const std::vector<Value> inputs = model::DeepCopy(example_.inputs);
    result_ = {};
    kernels::SeekRandomSequence(0);
    const util::Activity activity = model::LimitedActivity(
        absl::StrCat("running ", example_.method, " of ", model_.name()));
    const double start = Milliseconds();
    result_ = session_.Call(example_.method.c_str(), inputs.data(),
                            static_cast<int>(inputs.size()), context_);
    const double time = Milliseconds() - start;
    if (!context_.ok())
      return model::BlameMadeUpInputs(
          example_, model_.CallError(context_.status, example_.method, inputs));
    return time;
  }

 private:
  const model::Model& model_;
  core::RunContext context_;
  interpreter::Session session_;
  const model::Example& example_;
  Value result_;
};

// For dense tensors.
bool HaveSameBytes(const Value& a, const Value& b) {
  if (a.kind() != b.kind() || a.size() != b.size()) return false;
  if (const core::Tensor* tensor = a.tensor()) {
    return tensor->dtype == b.tensor()->dtype &&
           tensor->sizes == b.tensor()->sizes &&
           std::memcmp(tensor->data(), b.tensor()->data(),
                       tensor->numel() * ElementSize(tensor->dtype)) == 0;
  }
  for (int64_t i = 0; i < a.size() && !a.is(core::Kind::kObject); ++i) {
    if (!HaveSameBytes(a[i], b[i])) return false;
  }
  return std::bit_cast<int64_t>(a.real()) == std::bit_cast<int64_t>(b.real()) &&
         a.integer() == b.integer() && std::strcmp(a.text(), b.text()) == 0;
}

absl::Status CompareResults(const model::Model& model,
                            const model::Example& example, Threads& threads,
                            std::ostream& report) {
  constexpr int kRuns = 3;  // The first only makes the plan.
  Runs planned(model, example, true, threads);
  Runs unplanned(model, example, false, threads);
  for (int run = 1; run <= kRuns; ++run) {
    WHITTLE_RETURN_IF_ERROR(planned.Next().status());
    WHITTLE_RETURN_IF_ERROR(unplanned.Next().status());
    if (!HaveSameBytes(planned.result(), unplanned.result())) {
      return absl::InternalError(
          absl::StrCat("planned and unplanned results differ in run ", run,
                       "; does the model return part of a torch.empty that it "
                       "never fills?"));
    }
  }
  report << "planned and unplanned results are the same in " << kRuns
         << " runs\n";
  return absl::OkStatus();
}

void PrintPlan(const MemoryPlanner& planner, std::ostream& report) {
  std::map<int32_t, int64_t> changes;  // In live bytes, by time.
  int64_t managed = 0;
  int count = 0;
  int reused = 0;
  for (const MemoryPlanner::Buffer& buffer : planner.buffers()) {
    if (buffer.death == MemoryPlanner::kEscapes) continue;
    ++count;
    managed += buffer.size;
    changes[buffer.birth] += buffer.size;
    changes[buffer.death] -= buffer.size;
    reused +=
        std::any_of(planner.buffers().begin(),
                    const_cast<MemoryPlanner::Buffer*>(&buffer),
                    [&](const auto& earlier) {
                      return earlier.death != MemoryPlanner::kEscapes &&
                             earlier.offset < buffer.offset + buffer.size &&
                             buffer.offset < earlier.offset + earlier.size;
                    })
            ? 1
            : 0;
  }
  int64_t live = 0;
  int64_t peak = 0;
  for (const auto& [time, change] : changes)
    peak = std::max(peak, live += change);
  report << absl::StrFormat(
      "\n%12d tensors managed\n%12d of them reuse another's memory\n"
      "%12d bytes managed\n%12d bytes alive at once, at most\n"
      "%12d bytes of arena\n",
      count, reused, managed, peak, planner.arena_size());
}

absl::Status PrintProfile(const BenchRequest& request, Runs& runs,
                          std::ostream& report) {
  Profile profile;
  runs.session().observer = &profile;
  for (int i = 0; i < request.iterations; ++i) {
    profile.BeginRun();
    WHITTLE_ASSIGN_OR_RETURN(const double time, runs.Next());
    profile.EndRun(time);
  }
  runs.session().observer = nullptr;
  report << "\n" << profile.Table();
  if (request.plan_memory) PrintPlan(runs.session().memory, report);
  return request.trace.empty()
             ? absl::OkStatus()
             : util::WriteFile(request.trace, profile.Trace());
}

absl::StatusOr<std::vector<model::Example>> ExamplesToTime(
    const model::Model& model, const BenchRequest& request) {
  const core::Program& program = model.program();
  const core::Function* const method =
      core::FindMethod(program, program.module, request.method.c_str());
  if (request.pt_inputs.empty() || method == nullptr)
    return model::ExamplesFor(model, request.inputs);
  WHITTLE_ASSIGN_OR_RETURN(
      const std::vector<Value> inputs,
      compiler::torchscript::ReadSavedInputs(request.pt_inputs, *method));
  return std::vector<model::Example>{{request.method, inputs}};
}

}  // namespace

absl::Status Bench(
    const BenchRequest& request,
    absl::FunctionRef<absl::StatusOr<model::Model>(const std::string&)> open,
    std::ostream& report) {
  const double start = Milliseconds();
  WHITTLE_ASSIGN_OR_RETURN(model::Model model, open(request.model));
  WHITTLE_RETURN_IF_ERROR(model.RestoreState());
  const double load = Milliseconds() - start;
  WHITTLE_ASSIGN_OR_RETURN(const std::vector<model::Example> examples,
                           ExamplesToTime(model, request));
  const auto example =
      std::ranges::find(examples, request.method, &model::Example::method);
  if (example == examples.end()) {
    const core::Program& program = model.program();
    // The call's error lists the methods that there are.
    if (core::FindMethod(program, program.module, request.method.c_str()) ==
        nullptr)
      return model.Call(request.method, {}).status();
    return absl::InvalidArgumentError(absl::StrCat(
        request.model, " has no example input for ", request.method, "; ",
        request.method == "forward" ? "give --input_dims or --input_files"
        : request.inputs.empty()
            ? "save the model with example inputs"
            : "--input_dims and --input_files are only for forward"));
  }

  Threads threads(request.threads);
  Runs runs(model, *example, request.plan_memory, threads);
  std::vector<double> times;
  const int64_t total = int64_t{request.warm_ups} + request.iterations;
  for (util::Activity activity("timing " + request.method);
       std::ssize(times) < total;) {
    activity.SetProgress(std::ssize(times), total);
    WHITTLE_ASSIGN_OR_RETURN(times.emplace_back(), runs.Next());
  }
  report << absl::StrFormat(
      "set-up: %.3f ms to %s, and %.3f ms for the first run\n", load,
      model.is_loaded() ? "load" : "import and optimise", times[0]);
  times.erase(times.begin(), times.begin() + request.warm_ups);
  std::ranges::sort(times);
  report << absl::StrFormat(
                "median %.4f ms, fastest %.4f, slowest %.4f, over %d runs on "
                "%d thread%s\n",
                times[times.size() / 2], times.front(), times.back(),
                times.size(), threads.size, threads.size == 1 ? "" : "s")
         << std::flush;
  if (request.profile || !request.trace.empty())
    WHITTLE_RETURN_IF_ERROR(PrintProfile(request, runs, report));
  return request.compare_results
             ? CompareResults(model, *example, threads, report)
             : absl::OkStatus();
}

}  // namespace whittle::profiler

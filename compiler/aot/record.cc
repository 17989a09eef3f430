#include "compiler/aot/record.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <new>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "catalog/catalog.h"
#include "compiler/aot/model_state.h"
#include "compiler/graph/constants.h"
#include "runtime/core/dense_copy.h"
#include "runtime/core/operator_call.h"
#include "runtime/interpreter/interpreter.h"
#include "util/status_macros.h"

namespace whittle::aot {
namespace {

using core::Kind;
using core::Value;

// Beyond this, the C++ compiler takes minutes.
constexpr int64_t kMostLaunches = 20000;

absl::Status Refusal(std::string_view cause) {
  return absl::FailedPreconditionError(absl::StrCat(
      cause, ", so it cannot be compiled ahead of time; use pruned_runtime"));
}

// Depth first, as the runner numbers them.
void Flatten(const Value& value, std::vector<Value>& leaves) {
  if (value.sequence() == nullptr) {
    if (!value.is_none()) leaves.push_back(value);
    return;
  }
  const int step = value.is(Kind::kDict) ? 2 : 1;
  for (int64_t i = step - 1; i < value.size() && !value.is(Kind::kObject);
       i += step)
    Flatten(value[i], leaves);
}

void RunInTurn(ThreadPool* pool, void (*task)(void*, int), void* argument) {
  for (int index = 0; index < pool->size; ++index) task(argument, index);
}

class Recorder final : public core::Observer {
 public:
  // `state` numbers those of the model's storages that a call changes.
  Recorder(const core::Program& program, int max_threads, std::set<int> state)
      : program_(program),
        model_state_(program),
        state_(std::move(state)),
        threads_{max_threads, RunInTurn} {
    resources_.UseThreads(&threads_);
    result_.launches.max_threads = max_threads;
    // Bytes that no launch writes must not differ from build to build.
    resources_.place = [](core::Resources&, core::Storage& storage) {
      if (!core::AllocateData(storage, nullptr)) return false;
      std::memset(storage.data, 0, storage.size);
      return true;
    };
    context_.resources = &resources_;
    for (const Value& storage : model_state_.storages())
      origins_[storage.storage()] = Origin::kModel;
    for (const int number : state_) {
      core::Storage* const storage = model_state_.storages()[number].storage();
      Buffer& buffer = buffers()[BufferOf(storage)];
      buffer.is_state = buffer.depends_on_inputs = true;
      buffer.initial.emplace(storage->data, storage->size);
    }
  }

  // With those that this call has changed.
  const std::set<int>& state() const { return state_; }

  absl::StatusOr<Recording> Run(const model::Example& example) {
    std::vector<Value> inputs = model::DeepCopy(example.inputs);
    for (Value& input : inputs) input = core::DenseCopy(input, context_);
    WHITTLE_RETURN_IF_ERROR(AddInputs(example.method, inputs));
    const Value result = interpreter::CallMethod(
        program_, example.method.c_str(), inputs.data(),
        static_cast<int>(inputs.size()), this, context_);
    std::vector<Value> leaves;
    if (context_.ok()) Flatten(result, leaves);
    for (const Value& leaf : leaves) AddOutput(leaf);
    if (context_.ok()) KeepAssignedTensors();
    WHITTLE_RETURN_IF_ERROR(refusal_);
    WHITTLE_RETURN_IF_ERROR(model::ToStatus(context_.status));
    for (size_t i = 0; i < buffers().size(); ++i) {
      const core::Storage& storage = *result_.storages[i].storage();
      buffers()[i].final = {storage.data, static_cast<size_t>(storage.size)};
    }
    result_.launches.launches.Finish();
    return std::move(result_);
  }

  void OnOperator(const core::OperatorEntry& entry, const Value*,
                  int) override {
    operator_name_ = entry.name;
  }

  void OnRead(const core::Tensor& tensor) override {
    if (buffers()[BufferOf(tensor)].depends_on_inputs) {
      Refuse(absl::StrCat("a branch or a shape depends on the inputs' values",
                          state_.empty() ? "" : " or on the model's state",
                          ", through ", operator_name_));
    }
  }

  void OnWrite(const core::Tensor& tensor) override {
    if (indices_.contains(tensor.storage) || origins_.contains(tensor.storage))
      return Refuse(
          absl::StrCat(operator_name_, " writes numbers into a tensor"));
    origins_[tensor.storage] = Origin::kNumbers;
    kept_.emplace_back(tensor.storage);
  }

  void OnKernel(const core::KernelLaunch& call) override {
    if (result_.launches.launches.size() >= kMostLaunches)
      return Refuse(absl::StrCat("it takes over ", kMostLaunches, " steps"));
    if (!catalog::FindOperator(operator_name_)
             ->declaration->promises.Include(ops::kStateless))
      Refuse(absl::StrCat(operator_name_, " is random or has a side effect"));
    core::LaunchList<std::optional<View>>& launches = result_.launches.launches;
    const bool added = launches.Add(
        call,
        core::FindKernel(*program_.runtime, KernelKey(call.id, call.dtype)),
        operator_name_,
        [this](const core::Tensor* tensor) { return ViewOf(tensor); });
    if (!added) throw std::bad_alloc();

    const auto depends = [this](const core::Tensor* tensor) {
      return tensor != nullptr &&
             buffers()[BufferOf(*tensor)].depends_on_inputs;
    };
    const bool any_depends = std::ranges::any_of(call.outputs, depends) ||
                             std::ranges::any_of(call.inputs, depends);
    for (const core::Tensor* output : call.outputs) {
      if (output == nullptr) continue;
      if (origins_[output->storage] == Origin::kModel)
        state_.insert(model_state_.NumberOf(output->storage));
      buffers()[BufferOf(*output)].depends_on_inputs = any_depends;
    }
  }

 private:
  enum class Origin { kLaunch, kModel, kNumbers };

  std::vector<Buffer>& buffers() { return result_.launches.buffers; }

  void Refuse(std::string_view cause) { refusal_.Update(Refusal(cause)); }

  // An attribute that was given another tensor keeps its place in the state,
  // and gets that tensor's elements.
  void KeepAssignedTensors() {
    absl::StatusOr<std::vector<Assignment>> assignments =
        model_state_.Assignments();
    if (!assignments.ok()) return Refuse(assignments.status().message());
    // One of the copies might overwrite what another takes.
    for (Assignment& assignment : *assignments) {
      if (origins_[assignment.after.tensor()->storage] == Origin::kModel)
        assignment.after = Apply("aten::clone", {assignment.after, 0});
    }
    for (const auto& [before, after] : *assignments)
      Apply("aten::copy_", {before, after, false});
  }

  int BufferOf(const core::Tensor& tensor) { return BufferOf(tensor.storage); }
  int BufferOf(core::Storage* storage) {
    const auto [entry, is_new] = indices_.emplace(storage, buffers().size());
    if (is_new) {
      Buffer& buffer = buffers().emplace_back(Buffer{.size = storage->size});
      if (origins_[storage] == Origin::kNumbers)
        buffer.initial.emplace(storage->data, storage->size);
      result_.storages.emplace_back(storage);
    }
    return entry->second;
  }

  std::optional<View> ViewOf(const core::Tensor* tensor) {
    if (tensor == nullptr) return std::nullopt;
    return View{BufferOf(*tensor), tensor->dtype,
                tensor->data() - tensor->storage->data, tensor->sizes,
                tensor->strides};
  }

  absl::Status AddInputs(const std::string& method_name,
                         const std::vector<Value>& inputs) {
    const core::Function* const method =
        core::FindMethod(program_, program_.module, method_name.c_str());
    for (int i = 0; i < std::ssize(inputs); ++i) {
      const std::string name =
          method != nullptr && i + 1 < method->parameters.size()
              ? method->parameters[i + 1].name.text()
              : "";
      std::vector<Value> leaves;
      Flatten(inputs[i], leaves);
      for (const Value& leaf : leaves) {
        const core::Tensor* const tensor = leaf.tensor();
        if (tensor == nullptr) {
          return Refusal(absl::StrCat("input ", i, " (", name, ") holds a ",
                                      core::KindName(leaf.kind()),
                                      " and not a tensor"));
        }
        Buffer& buffer = buffers()[BufferOf(*tensor)];
        buffer.depends_on_inputs = true;
        buffer.input = static_cast<int>(result_.launches.inputs.size());
        result_.launches.inputs.push_back({name, tensor->dtype, tensor->sizes});
      }
    }
    return absl::OkStatus();
  }

  Value Apply(const char* name, std::vector<Value> arguments) {
    const core::OperatorUse use = {graph::StringOf(name),
                                   core::FindOperator(*program_.runtime, name)};
    core::OperatorCall::Run(*program_.runtime, use, arguments.data(),
                            static_cast<int>(arguments.size()), this, context_);
    return arguments[0];
  }

  // Whether the launches can write it straight to the caller's memory.
  bool FillsOwnBuffer(const core::Tensor& tensor) {
    const Buffer& buffer = buffers()[BufferOf(tensor)];
    return buffer.depends_on_inputs && buffer.input < 0 && buffer.output < 0 &&
           !buffer.is_state && core::IsContiguous(&tensor) &&
           tensor.numel() * ElementSize(tensor.dtype) == buffer.size;
  }

  void AddOutput(Value leaf) {
    if (leaf.is_number()) {
      const DType dtype = leaf.is(Kind::kDouble) ? DType::kFloat64
                          : leaf.is(Kind::kInt)  ? DType::kInt64
                                                 : DType::kBool;
      leaf = Apply("aten::scalar_tensor",
                   {leaf, static_cast<int>(dtype), {}, {}, {}});
    }
    if (leaf.tensor() != nullptr && !FillsOwnBuffer(*leaf.tensor()))
      leaf = Apply("aten::clone", {leaf, 0});
    const core::Tensor* const tensor = leaf.tensor();
    if (tensor == nullptr) return;
    std::vector<TensorSpec>& outputs = result_.launches.outputs;
    buffers()[BufferOf(*tensor)].output = static_cast<int>(outputs.size());
    outputs.push_back({"", tensor->dtype, tensor->sizes});
  }

  const core::Program& program_;
  const ModelState model_state_;
  std::set<int> state_;
  ThreadPool threads_;
  core::Resources resources_;
  core::RunContext context_;
  absl::Status refusal_;
  Recording result_;
  const char* operator_name_ = "";
  std::map<const core::Storage*, int> indices_;
  std::map<const core::Storage*, Origin> origins_;
  std::vector<Value> kept_;  // So that no new storage gets a known address.
};

}  // namespace

absl::StatusOr<Recording> Record(const model::Model& model,
                                 const model::Example& example,
                                 int max_threads) {
  // A call may read a tensor before it writes to it. So the first run only
  // finds the state, if there is any.
  for (std::set<int> state;;) {
    model::Model fresh = model.Reload();
    WHITTLE_RETURN_IF_ERROR(fresh.RestoreState());
    Recorder recorder(fresh.program(), max_threads, state);
    absl::StatusOr<Recording> recording = recorder.Run(example);
    if (!recording.ok() || recorder.state() == state) return recording;
    state = recorder.state();
  }
}

}  // namespace whittle::aot

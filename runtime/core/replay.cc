#include "runtime/core/replay.h"

#include <cstring>
#include <new>
#include <utility>

#include "runtime/core/launch_list.h"
#include "runtime/core/tensor.h"

namespace whittle::core {
namespace {

// Beyond this, the recording's memory would no longer be small.
constexpr int64_t kMostLaunches = 2048;

class Recording : public Replay {
 public:
  void Start(const Value& inputs) {
    state = State::kRecording;
    launches_.Clear();
    moving_.Truncate(0);
    results_.Truncate(0);
    kept_.Truncate(0);
    input_count_ = static_cast<int>(inputs.size());
    for (int i = 0; i < input_count_; ++i) {
      const Tensor* const input = inputs[i].tensor();
      // A launch's buffer must tell which input, if any, it belongs to.
      Require(input != nullptr && !input->storage->read_only &&
              input->storage->planner == nullptr && Find(input->storage) < 0 &&
              moving_.Append({input->storage, input->storage->size, *input}));
    }
  }

  void Add(const KernelLaunch& launch, KernelFunction kernel,
           const char* operator_name) override {
    for (const Tensor* output : launch.outputs)
      Require(output == nullptr || output->storage->planner != nullptr);
    Record(launch, kernel, operator_name);
  }

  void Finish(const char* method, const Value& result) override {
    kind_ = result.kind();
    const bool single = kind_ == Kind::kTensor;
    Require((single || kind_ == Kind::kTuple || kind_ == Kind::kList) &&
            std::strlen(method) < sizeof(method_));
    for (int64_t i = 0; i < (single ? 1 : result.size()); ++i) {
      const Tensor* const tensor = (single ? result : result[i]).tensor();
      const int index = tensor != nullptr ? Find(tensor->storage) : -1;
      Require(index >= input_count_ &&
              results_.Append({nullptr, index, *tensor}));
    }
    if (state != State::kRecording) return;
    std::memcpy(method_, method, std::strlen(method) + 1);
    launches_.Finish();
    state = State::kReady;
  }

  bool Run(const char* method, const Value* inputs, int count, Value& result,
           RunContext& context) override {
    if (count != input_count_ || std::strcmp(method, method_) != 0)
      return false;
    for (int i = 0; i < count; ++i) {
      const Tensor* const input = inputs[i].tensor();
      const Tensor& like = moving_[i].tensor;
      if (input == nullptr || input->dtype != like.dtype ||
          input->offset != like.offset ||
          input->storage->size != moving_[i].size ||
          !(input->sizes == like.sizes) || !(input->strides == like.strides))
        return false;
      moving_[i].data = input->storage->data;
    }
    const Value storages = NewSequence(Kind::kTuple, context);
    for (int64_t i = count; i < moving_.size() && context.ok(); ++i) {
      Value made =
          NewBorrowedStorage(nullptr, moving_[i].size, nullptr, context);
      if (made.is_none() || !AllocateData(*made.storage(), context.pool()))
        return !context.status.OutOfMemory();
      made.storage()->read_only = false;
      moving_[i].data = made.storage()->data;
      Append(storages, std::move(made), context);
    }
    if (context.ok() && LaunchAll(context))
      result = MakeResult(storages, context);
    return true;
  }

 protected:
  ~Recording() = default;

  [[gnu::always_inline]] void Record(const KernelLaunch& launch,
                                     KernelFunction kernel,
                                     const char* operator_name) {
    Require(launches_.size() < kMostLaunches &&
            launches_.Add(
                launch, kernel, operator_name,
                [this](const Tensor* tensor) { return PointerTo(tensor); }));
  }

  void Require(bool condition) {
    if (!condition) state = State::kEmpty;
  }

  bool is_first_launch() const { return launches_.size() == 0; }
  bool IsInput(const Storage* storage) const {
    return storage->planner == nullptr && Find(storage) >= 0;
  }

 private:
  // An input, or a storage outside the arena, which each run has its own of.
  struct Moving {
    const Storage* recorded;  // Only to compare.
    int64_t size;             // For a result, the index of its storage.
    Tensor tensor;            // Only its shape counts.
    int32_t plan_index;
    char* data;
  };
  struct Pointer {
    int moving;  // Or -1, and then `offset` is an address.
    intptr_t offset;
  };

  // A storage of the run may have the address of an earlier one that has died.
  int Find(const Storage* storage) const {
    for (int i = static_cast<int>(moving_.size()) - 1; i >= 0; --i) {
      const Moving& moving = moving_[i];
      if (moving.recorded == storage &&
          (i < input_count_ || moving.plan_index == storage->plan_index))
        return i;
    }
    return -1;
  }

  Pointer PointerTo(const Tensor* tensor) {
    if (tensor == nullptr) return {-1, 0};
    Storage* const storage = tensor->storage;
    const bool is_own = storage->planner != nullptr;
    Pointer pointer = {Find(storage),
                       reinterpret_cast<intptr_t>(tensor->data())};
    if (pointer.moving < 0 && is_own && storage->allocation != nullptr) {
      pointer.moving = static_cast<int>(moving_.size());
      Require(
          moving_.Append({storage, storage->size, {}, storage->plan_index}));
    }
    if (pointer.moving >= 0) {
      pointer.offset -= reinterpret_cast<intptr_t>(storage->data);
    } else if (!is_own) {
      Require(kept_.Append(storage));
    }
    return pointer;
  }

  bool LaunchAll(RunContext& context) const {
    KernelArguments arguments = {{}, context.resources->threads};
    for (const RecordedLaunch<Pointer>& launch : launches_) {
      void** next = arguments.buffers;
      for (const Pointer& pointer : launch.operands) {
        *next++ = pointer.moving < 0
                      // NOLINTNEXTLINE(performance-no-int-to-ptr)
                      ? reinterpret_cast<char*>(pointer.offset)
                      : moving_[pointer.moving].data + pointer.offset;
      }
      if (!launch.function(launch.params.data(), arguments)) {
        return context.Fail<ErrorCode::kOperatorFailed>(
            "{}: {}", launch.operator_name,
            launch.complaint != nullptr ? launch.complaint : "invalid values");
      }
      // Clearing all of them for each launch is a fifth of a tiny model's time.
      while (next != arguments.buffers) *--next = nullptr;
    }
    return true;
  }

  Value MakeResult(const Value& storages, RunContext& context) const {
    Value all = kind_ == Kind::kTensor ? Value() : NewSequence(kind_, context);
    for (const Moving& result : results_) {
      const Tensor& like = result.tensor;
      Value tensor =
          NewTensor(storages[result.size - input_count_].storage(), like.dtype,
                    like.sizes, like.strides, like.offset, context);
      if (kind_ == Kind::kTensor) return tensor;
      Append(all, std::move(tensor), context);
    }
    return all;
  }

  char method_[64] = {};
  int input_count_ = 0;
  Kind kind_ = Kind::kNone;  // Of the result.
  LaunchList<Pointer> launches_;
  Vector<Moving> moving_;  // The inputs come first.
  Vector<Moving> results_;
  Vector<Value> kept_;  // The weights that launches read.
};

class StatelessRecording final : public Recording {
 public:
  void Delete() override {
    this->~StatelessRecording();
    Free(this);
  }
};

// Its launches may also write to the model's own tensors, which stay where they
// are once they have been written to.
class StatefulRecording final : public Recording {
 public:
  void Add(const KernelLaunch& launch, KernelFunction kernel,
           const char* operator_name) override {
    if (is_first_launch()) unwritten_.Truncate(0);
    for (const Tensor* output : launch.outputs) {
      if (output == nullptr || output->storage->planner != nullptr) continue;
      Require(!IsInput(output->storage));
      // Its first write has moved it from where an earlier launch read it.
      for (const uintptr_t read : unwritten_)
        Require(read != reinterpret_cast<uintptr_t>(output->storage));
    }
    for (const Tensor* input : launch.inputs) {
      if (input != nullptr && input->storage->read_only)
        Require(unwritten_.Append(reinterpret_cast<uintptr_t>(input->storage)));
    }
    Record(launch, kernel, operator_name);
  }

  void Delete() override {
    this->~StatefulRecording();
    Free(this);
  }

 private:
  Vector<uintptr_t> unwritten_;  // Storages, only to compare.
};

template <typename NewRecording>
[[gnu::always_inline]] inline void Start(RunContext& context) {
  Resources* const resources = context.resources;
  if (resources == nullptr || resources->inputs == nullptr) return;
  if (resources->replay == nullptr) {
    void* const memory = Reallocate(nullptr, sizeof(NewRecording), nullptr);
    if (memory == nullptr) return;
    resources->replay = new (memory) NewRecording;
  }
  static_cast<Recording*>(resources->replay)->Start(*resources->inputs);
}

}  // namespace

void StartRecording(RunContext& context) { Start<StatelessRecording>(context); }

void StartRecordingWithState(RunContext& context) {
  Start<StatefulRecording>(context);
}

}  // namespace whittle::core

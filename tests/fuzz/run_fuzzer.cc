// Loads a model on the full runtime and runs it. Most seeds call one operator,
// so changing their numbers tries its checks.

#include <bit>
#include <cstring>
#include <limits>
#include <random>
#include <string_view>
#include <vector>

#include "catalog/full_runtime.h"
#include "runtime/core/dense_copy.h"
#include "runtime/interpreter/interpreter.h"
#include "runtime/interpreter/session.h"
#include "runtime/loader/loader.h"
#include "tests/fuzz/fuzzing.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace whittle {
namespace {

using core::Value;

// A view can have any number of elements without memory. Work on it is valid,
// and would take hours.
class HugeViewGuard final : public core::Observer {
 public:
  explicit HugeViewGuard(core::Status& status) : status_(status) {}

  void OnOperator(const core::OperatorEntry& /*entry*/, const Value* args,
                  int count) override {
    for (int i = 0; i < count; ++i) {
      Check(args[i]);
      for (int64_t item = 0; item < args[i].size(); ++item)
        Check(args[i][item]);
    }
  }

 private:
  void Check(const Value& value) {
    if (value.tensor() != nullptr && value.tensor()->numel() > 1 << 14)
      status_.Fail("too slow to fuzz");
  }

  core::Status& status_;
};

void LoadAndRun(const Value& file) {
  core::Program program{&runtimes::Full(), fuzz::kLimits};
  core::RunContext context;
  HugeViewGuard guard(context.status);
  if (!loader::Load(file.storage(), loader::MissingOperators::kFail, program,
                    context) ||
      !interpreter::RestoreState(program, &guard, context)) {
    return;
  }
  const core::Function* const forward =
      core::FindMethod(program, program.module, "forward");
  const int count = forward != nullptr && forward->parameters.size() > 1;
  const Value input =
      core::NewContiguousTensor(DType::kFloat32, {2, 3}, context);
  if (!context.ok()) return;
  constexpr float kElements[] = {1, -2, 3, 0.5, 0.25, -8};
  std::memcpy(input.tensor()->data(), kElements, sizeof(kElements));

  // First without the planner, whose arena hides overruns from the sanitizer.
  core::DenseCopy(interpreter::CallMethod(program, "forward", &input, count,
                                          &guard, context),
                  context);
  if (count == 0) return;
  interpreter::Session session(program);
  session.observer = &guard;
  for (int run = 0; run < 3 && context.ok(); ++run)
    session.Call("forward", &input, count, context);
}

// Where the 8 bytes after each `marker` start.
std::vector<size_t> FieldsAfter(std::string_view marker,
                                std::string_view file) {
  std::vector<size_t> fields;
  for (size_t at = 0; (at = file.find(marker, at)) != std::string_view::npos &&
                      at + marker.size() + 8 <= file.size();) {
    fields.push_back(at += marker.size());
  }
  return fields;
}

uint64_t AwkwardInteger(uint64_t old, std::minstd_rand& random) {
  const uint64_t nudge = random() % 5 - 2;
  switch (random() % 6) {
    case 0:
      return 0;
    case 1:
      return nudge;
    case 2:
      return -old;
    case 3:
      return (uint64_t{1} << (random() % 2 == 0 ? 63 : random() % 64)) + nudge;
    default:
      return old + nudge;
  }
}

uint64_t AwkwardFloat(std::minstd_rand& random) {
  using Limits = std::numeric_limits<double>;
  constexpr double kFloats[] = {0,
                                1e-300,
                                0.5,
                                3e9,
                                1e19,
                                1e300,
                                Limits::infinity(),
                                Limits::quiet_NaN()};
  const double chosen = kFloats[random() % std::size(kFloats)];
  return __builtin_bswap64(
      std::bit_cast<uint64_t>(random() % 2 == 0 ? chosen : -chosen));
}

}  // namespace
}  // namespace whittle

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  whittle::LoadAndRun(whittle::fuzz::Borrow(data, size));
  return 0;
}

// Keeps the file's size, and so its offsets. assemble.py marks the numbers.
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size,
                                          size_t max_size, unsigned seed) {
  if (size < 16) return LLVMFuzzerMutate(data, size, max_size);
  std::minstd_rand random(seed);
  const std::string_view file(reinterpret_cast<const char*>(data), size);
  const bool floats = random() % 8 == 0;
  const std::vector<size_t> fields =
      whittle::FieldsAfter(floats ? "\x80\x02G" : "\x8a\x08", file);
  if (fields.empty() || random() % 8 == 0) {
    LLVMFuzzerMutate(data + random() % (size - 8), 8, 8);
    return size;
  }
  for (auto changes = 1 + random() % 2; changes > 0; --changes) {
    uint8_t* const field = data + fields[random() % fields.size()];
    uint64_t bits = 0;
    std::memcpy(&bits, field, sizeof(bits));
    bits = floats ? whittle::AwkwardFloat(random)
                  : whittle::AwkwardInteger(bits, random);
    std::memcpy(field, &bits, sizeof(bits));
  }
  return size;
}

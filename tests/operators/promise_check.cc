#include "tests/operators/promise_check.h"

#include <malloc.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "catalog/promises.h"
#include "compiler/graph/constants.h"
#include "compiler/graph/effects.h"
#include "runtime/ops/support/nested.h"

namespace whittle {
namespace {

using catalog::Operator;
using core::Kind;
using core::Tensor;
using core::Value;

// Of each operator's calls, this many are also tried in their trivial forms.
constexpr int kCallsMadeTrivial = 6;
// A step is a change of at least this much that does not shrink with the nudge.
constexpr double kLeastStep = 0.05;
constexpr double kSmallNudge = 1e-6;
constexpr double kLargeNudge = 1e-4;

// Tolerances are shares of one more than a tensor's largest magnitude.
using Tolerance = double (*)(DType);
double Exact(DType /*dtype*/) { return 0; }
// Other strides may mean another order of summation.
double OfRounding(DType dtype) {
  dtype = PartType(dtype);
  if (!IsFloating(dtype)) return 0;
  return ElementSize(dtype) == 2    ? 2e-2
         : dtype == DType::kFloat32 ? 2e-5
                                    : 1e-9;
}

Value TupleOf(const Values& values) {
  return graph::SequenceOf(Kind::kTuple, values);
}

bool IsClose(const Tensor& a, const Tensor& b, Tolerance tolerance) {
  if (a.scalar_type() != b.scalar_type() || !(a.sizes == b.sizes) ||
      a.quantization.scale != b.quantization.scale)
    return false;
  const std::vector<double> elements = graph::ElementsOf(a);
  double largest = 0;
  for (const double x : elements)
    largest = std::isfinite(x) ? std::max(largest, std::abs(x)) : largest;
  const double bound = tolerance(a.dtype) * (1 + largest);
  return std::ranges::equal(elements, graph::ElementsOf(b),
                            [&](double x, double y) {
                              return x == y || std::abs(x - y) <= bound ||
                                     (std::isnan(x) && std::isnan(y));
                            });
}

bool IsClose(const Value& a, const Value& b, Tolerance tolerance) {
  if (a.kind() != b.kind() || a.size() != b.size()) return false;
  if (a.is(Kind::kTensor)) return IsClose(*a.tensor(), *b.tensor(), tolerance);
  if (a.is(Kind::kString)) return std::string_view(a.text()) == b.text();
  if (a.is(Kind::kDouble) && std::isnan(a.real())) return std::isnan(b.real());
  for (int64_t i = 0; i < a.size(); ++i) {
    if (!IsClose(a[i], b[i], tolerance)) return false;
  }
  return a.sequence() != nullptr || IsSame(a, b);
}

bool IsWideFloat(const Tensor* tensor) {
  return tensor->dtype == DType::kFloat32 || tensor->dtype == DType::kFloat64;
}

bool IsUnchanged(const Value& before, const Value& after) {
  const Tensor* const a = before.tensor();
  const Tensor* const b = after.tensor();
  return IsClose(before, after, Exact) &&
         (a == nullptr || (a->offset == b->offset && a->strides == b->strides));
}

// The storages, lists and dicts that a value is or holds. An empty view has no
// element to share.
std::set<const core::Cell*> MemoryOf(const Value& value) {
  std::set<const core::Cell*> cells;
  graph::ForEachValue(value, [&](const Value& part) {
    if (const Tensor* tensor = part.tensor())
      cells.insert(tensor->numel() > 0 ? tensor->storage : part.cell());
    if (part.is(Kind::kList) || part.is(Kind::kDict)) cells.insert(part.cell());
    return true;
  });
  return cells;
}

bool ShareMemory(const Value& a, const Value& b) {
  const std::set<const core::Cell*> cells = MemoryOf(a);
  return std::ranges::any_of(MemoryOf(b), [&](const core::Cell* cell) {
    return cells.contains(cell);
  });
}

// Whether the alias analysis allows for this sharing.
bool IsDeclared(const catalog::Schema& schema, const FinishedCall& call,
                size_t argument, size_t result) {
  if (schema.variadic) return false;
  const catalog::Argument& from = schema.arguments[argument];
  const catalog::Argument& to = schema.results[result];
  if (catalog::MayReturn(from, to)) return true;
  if (from.is_container() &&
      IsSame(call.arguments[argument], call.results[result]))
    return false;
  return catalog::MovesItems(schema) || from.alias.Overlaps(to.item_alias) ||
         from.item_alias.Overlaps(to.alias);
}

class Checker {
 public:
  Checker(const Operator& op, const FinishedCall& call,
          std::set<std::string>& broken)
      : op_(op), call_(call), broken_(broken) {}

  void CheckWrites() {
    const Value written = TupleOf(WrittenArguments(call_));
    for (int i = 0; i < std::ssize(call_.arguments); ++i) {
      if (!ShareMemory(call_.arguments[i], written) &&
          !IsUnchanged(call_.before[i], call_.arguments[i]))
        broken_.insert(absl::StrCat("kWritesAsDeclared, for argument ", i));
    }
  }

  void CheckAliases() {
    if (!Promises(ops::kAliasesAsDeclared)) return;
    for (size_t result = 0; result < call_.results.size(); ++result) {
      // Arguments may share memory with each other, so one that explains it is
      // enough.
      std::set<const core::Cell*> memory = MemoryOf(call_.results[result]);
      for (size_t i = 0; i < call_.arguments.size(); ++i) {
        if (!IsDeclared(op_.schema, call_, i, result)) continue;
        for (const core::Cell* cell : MemoryOf(call_.arguments[i]))
          memory.erase(cell);
      }
      for (const core::Cell* cell : MemoryOf(TupleOf(call_.arguments))) {
        if (memory.contains(cell))
          broken_.insert(
              absl::StrCat("kAliasesAsDeclared, for result ", result));
      }
    }
  }

  // A complex number is held as a tensor, but is not one.
  Values WithSameScalars(Values arguments) const {
    for (size_t i = 0; i < op_.schema.arguments.size(); ++i) {
      if (op_.schema.arguments[i].type == "Scalar")
        arguments[i] = call_.before[i];
    }
    return arguments;
  }

  void CheckRepetitions() {
    if (Promises(ops::kDeterministic)) {
      Expect("kDeterministic", Copied(call_.before), Exact);
      if (Promises(ops::kIgnoresElements) && Promises(ops::kIgnoresStorage))
        Expect("kIgnoresElements",
               WithSameScalars(WithOtherElements(call_.before)), Exact);
    }
    // The variations below part tensors that share a storage, and would lose
    // the flags that lie between a nested tensor's elements.
    if (WritesToSharedStorage() ||
        std::ranges::any_of(TensorsIn(TupleOf(call_.before)), ops::IsRagged))
      return;
    if (Promises(ops::kIgnoresStorage))
      Expect("kIgnoresStorage", WithOtherStorages(call_.before), OfRounding);
    if (Promises(ops::kAnyStrides)) CheckStrides();
    if (Promises(ops::kHasNoSteps | ops::kDeterministic | ops::kIgnoresStorage))
      CheckContinuity();
  }

 private:
  catalog::KnownArguments Known() const {
    return [this](int i) { return &call_.before[i]; };
  }

  bool Promises(ops::Promises promises) const {
    return catalog::PromisesOf(op_, Known()).Include(promises);
  }

  Values WrittenArguments(const FinishedCall& call) const {
    Values written;
    for (int i = 0; i < std::ssize(call.arguments); ++i) {
      if (catalog::MayWrite(op_, i, Known()))
        written.push_back(call.arguments[i]);
    }
    return written;
  }

  bool WritesToSharedStorage() const {
    const std::vector<Tensor*> tensors = TensorsIn(TupleOf(call_.before));
    std::set<const core::Storage*> storages;
    for (const Tensor* tensor : tensors) storages.insert(tensor->storage);
    return storages.size() < tensors.size() && !WrittenArguments(call_).empty();
  }

  bool Agrees(const FinishedCall& other, Tolerance tolerance) const {
    if (!Promises(ops::kDeterministic)) return true;
    for (size_t i = 0; i < other.results.size(); ++i) {
      if (!op_.declaration->traits.varies_with_strides[i] &&
          !IsClose(call_.results[i], other.results[i], tolerance))
        return false;
    }
    return IsClose(TupleOf(WrittenArguments(call_)),
                   TupleOf(WrittenArguments(other)), tolerance);
  }

  std::optional<FinishedCall> Expect(const char* promise,
                                     const Values& arguments,
                                     Tolerance tolerance) {
    std::optional<FinishedCall> other = Finish(op_, arguments);
    if (!other || !Agrees(*other, tolerance)) broken_.insert(promise);
    return other;
  }

  void CheckStrides() {
    const std::optional<FinishedCall> other =
        Expect("kAnyStrides", WithOtherStrides(call_.before), OfRounding);
    if (!other) return;
    Checker(op_, *other, broken_).CheckAliases();
    const auto views = [](const FinishedCall& call) {
      return ShareMemory(TupleOf(call.results), TupleOf(call.arguments));
    };
    if (Promises(ops::kAliasingIgnoresStrides) && views(call_) != views(*other))
      broken_.insert("kAliasingIgnoresStrides");
  }

  // The elements of all the floating results, or none if the call fails.
  std::vector<double> NudgedResults(double nudge) const {
    Values arguments = NearHalves(call_.before, nudge);
    if (const char* const name = op_.declaration->traits.steps_in) {
      const int index = op_.schema.IndexOf(name).value();
      arguments[index] = NearHalves(call_.before, 0)[index];
    }
    std::vector<double> elements;
    const std::optional<FinishedCall> call = Finish(op_, arguments);
    if (!call) return elements;
    for (size_t i = 0; i < call->results.size(); ++i) {
      if (op_.declaration->traits.varies_with_strides[i]) continue;
      for (const Tensor* tensor : TensorsIn(call->results[i])) {
        if (IsWideFloat(tensor))
          std::ranges::copy(graph::ElementsOf(*tensor),
                            std::back_inserter(elements));
      }
    }
    return elements;
  }

  void CheckContinuity() {
    if (std::ranges::none_of(TensorsIn(TupleOf(call_.before)), IsWideFloat))
      return;
    const std::vector<double> at = NudgedResults(0);
    for (const double side : {-1, 1}) {
      const std::vector<double> near = NudgedResults(side * kSmallNudge);
      const std::vector<double> far = NudgedResults(side * kLargeNudge);
      if (at.empty() || near.empty() || far.empty()) continue;
      bool steps = near.size() != at.size() || far.size() != at.size();
      for (size_t i = 0; i < at.size() && !steps; ++i) {
        // What is not finite is at a pole, or outside the domain.
        const double change = std::abs(near[i] - at[i]);
        steps = std::isfinite(change) &&
                change > kLeastStep * (1 + std::abs(at[i])) &&
                change > std::abs(far[i] - at[i]) / 2;
      }
      if (steps) broken_.insert("kHasNoSteps");
    }
  }

  const Operator& op_;
  const FinishedCall& call_;
  std::set<std::string>& broken_;
};

}  // namespace

std::optional<FinishedCall> Finish(const Operator& op,
                                   const Values& arguments) {
  // New memory is filled differently each time, which shows what is left
  // uninitialised.
  static int filling = 0;
  mallopt(M_PERTURB, 0x30 + ++filling % 32);
  Values before = Copied(arguments);
  std::optional<Values> results = graph::Evaluate(op.schema.name, arguments);
  mallopt(M_PERTURB, 0);
  if (!results) return std::nullopt;
  return FinishedCall{std::move(before), arguments, *std::move(results)};
}

std::string BrokenPromises(const Operator& op, const FinishedCall& call) {
  std::set<std::string> broken;
  Checker checker(op, call, broken);
  checker.CheckWrites();
  checker.CheckAliases();
  // To repeat the others would print, or move the random generator on.
  if (op.declaration->promises.Include(ops::kStateless)) {
    checker.CheckRepetitions();
    static auto& calls = *new std::map<std::string, int>;
    if (++calls[op.schema.name] <= kCallsMadeTrivial) {
      for (const Values& arguments : TrivialCalls(op.schema, call.before)) {
        const std::optional<FinishedCall> trivial = Finish(op, arguments);
        if (!trivial) continue;
        Checker(op, *trivial, broken).CheckWrites();
        Checker(op, *trivial, broken).CheckAliases();
      }
    }
  }
  return broken.empty()
             ? ""
             : absl::StrCat("it breaks ", absl::StrJoin(broken, " and "), "; ");
}

}  // namespace whittle

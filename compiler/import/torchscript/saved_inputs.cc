#include "compiler/import/torchscript/saved_inputs.h"

#include <cstdint>
#include <string_view>

#include "compiler/graph/constants.h"
#include "compiler/import/torchscript/error.h"
#include "compiler/import/torchscript/pickles.h"
#include "model/file.h"
#include "model/nesting.h"
#include "runtime/core/type_match.h"
#include "util/status_macros.h"

namespace whittle::compiler::torchscript {
namespace {

using core::Kind;
using core::Value;

// A container's attributes, without those that every module has.
Value ContentsOf(const Unpickled& saved) {
  if (!saved.value.is(Kind::kObject) || saved.objects.empty())
    return saved.value;
  const Value& state = saved.objects.back().state;
  Value contents = graph::SequenceOf(Kind::kDict, {});
  for (int64_t i = 0; i < state.size(); i += 2) {
    const std::string_view name = state[i].text();
    if (name == "training" || name == "_is_full_backward_hook") continue;
    graph::AppendTo(contents, state[i]);
    graph::AppendTo(contents, state[i + 1]);
  }
  return contents;
}

std::vector<Value> ItemsOf(const Value& sequence) {
  const int step = sequence.is(Kind::kDict) ? 2 : 1;
  std::vector<Value> items;
  for (int64_t i = step - 1; i < sequence.size(); i += step)
    items.push_back(sequence[i]);
  return items;
}

// Empty unless each key is a parameter's name.
std::vector<Value> InOrderOfNames(const Value& dict,
                                  const core::Function& method) {
  std::vector<Value> inputs;
  int64_t left = dict.size() / 2;
  for (int64_t i = 1; i < method.parameters.size() && left > 0; ++i) {
    const core::Parameter& parameter = method.parameters[i];
    const int64_t index = core::FindKey(dict.sequence(), parameter.name);
    inputs.push_back(index >= 0 ? dict[index] : parameter.default_value);
    if (index >= 0) --left;
  }
  return left == 0 ? inputs : std::vector<Value>();
}

std::vector<Value> AsInputs(const Value& contents,
                            const core::Function& method) {
  if (contents.is(Kind::kDict)) {
    std::vector<Value> named = InOrderOfNames(contents, method);
    if (!named.empty()) return named;
  }
  if (contents.sequence() == nullptr ||
      (method.parameters.size() == 2 &&
       core::HasType(contents, method.parameters[1].type.text())))
    return {contents};
  std::vector<Value> items = ItemsOf(contents);
  // A container may hold all the inputs in one attribute.
  return contents.is(Kind::kDict) && items.size() == 1
             ? AsInputs(items[0], method)
             : items;
}

}  // namespace

absl::StatusOr<std::vector<Value>> ReadSavedInputs(
    const std::string& path, const core::Function& method) {
  WHITTLE_ASSIGN_OR_RETURN(const model::ModelFile file,
                           model::ModelFile::Map(path));
  if (!file.Record("data.pkl")) {
    return file.Named(
        absl::InvalidArgumentError("this is not a file of inputs; write it "
                                   "with torch.save(inputs, path)"));
  }
  try {
    const Value contents = ContentsOf(ReadPickle(file, "data"));
    ThrowIfError(model::CheckNesting({}, contents));
    return AsInputs(contents, method);
  } catch (const ImportError& error) {
    return file.Named(error.status());
  }
}

}  // namespace whittle::compiler::torchscript

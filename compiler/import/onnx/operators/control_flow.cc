// If, Loop and Scan.

#include <algorithm>

#include "compiler/import/onnx/operators/families.h"
#include "compiler/import/onnx/support/control.h"

namespace whittle::compiler::onnx {
namespace {

Operands Some(const Operands& operands, int64_t first,
              int64_t last = INT64_MAX) {
  last = last == INT64_MAX ? std::ssize(operands) : last;
  if (first < 0 || first > last || last > std::ssize(operands))
    Damaged("it or its body has too few inputs or outputs");
  for (int64_t i = first; i < last; ++i) {
    if (!operands[i]) Damaged("an input is missing");
  }
  return {operands.begin() + first, operands.begin() + last};
}

Operands Both(Operands front, const Operands& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

void If(NodeCall& c) {
  c.outputs = Choose(
      c.emitter, c.input(0).ToInt(), [&] { return c.Run("then_branch", {}); },
      [&] { return c.Run("else_branch", {}); });
}

void Loop(NodeCall& c) {
  const Operands initial =
      Some(c.inputs, std::min<int64_t>(2, std::ssize(c.inputs)));
  const int64_t count = std::ssize(initial);
  const Body body = [&](const Int& trip, const Operands& carried) {
    const Operands results = c.Run(
        "body", Both({IntsOperand(c.emitter, {trip}, {}),
                      IntsOperand(c.emitter, {1}, {}, ElementType::kBool)},
                     carried));
    return Trip{Some(results, 1, 1 + count), Some(results, 1 + count),
                results[0].ToInt()};
  };
  c.outputs = Repeat(c.emitter, c.has(0) ? c.input(0).ToInt() : INT64_MAX,
                     c.has(1) ? c.input(1).ToInt() : 1, initial, body);
}

Operand Item(const Operand& tensor, int64_t axis, const Int& index) {
  std::optional<Ints> shape = tensor.shape;
  if (shape) shape->erase(shape->begin() + tensor.Axis(axis));
  return {tensor.At(axis, index), tensor.type, shape};
}

// A list may be left out, and then has zeros.
int64_t Setting(const NodeCall& c, const char* name, size_t index) {
  const Ints list = c.Integers(name);
  return index < list.size() ? *list[index].number() : 0;
}

// The inputs are the states and then the tensors to go through.
Operands Scanned(const NodeCall& c, const Operands& inputs,
                 const char* directions) {
  const int64_t scan_count = c.Integer("num_scan_inputs");
  if (scan_count < 1) Damaged("it has nothing to go through");
  const int64_t count = std::ssize(inputs) - scan_count;
  const Operands scanned = Some(inputs, count);
  const Int length = scanned[0].Size(Setting(c, "scan_input_axes", 0));
  const Body body = [&](const Int& trip, Operands arguments) {
    for (size_t i = 0; i < scanned.size(); ++i) {
      arguments.push_back(
          Item(scanned[i], Setting(c, "scan_input_axes", i),
               Setting(c, directions, i) != 0 ? -1 - trip : trip));
    }
    const Operands results = c.Run("body", arguments);
    return Trip{Some(results, 0, count), Some(results, count)};
  };
  Operands outputs = Repeat(c.emitter, length, 1, Some(inputs, 0, count), body);
  for (size_t i = 0; count + i < outputs.size(); ++i) {
    Operand& stacked = outputs[count + i];
    const int64_t axis = Setting(c, "scan_output_axes", i);
    Term y = Setting(c, "scan_output_directions", i) != 0 ? stacked.Flip(0)
                                                          : stacked;
    if (axis != 0) y = y.Call("aten::movedim.int", {0, axis});
    if (stacked.shape) {
      const auto sizes = stacked.shape->begin();
      std::rotate(sizes, sizes + 1, sizes + 1 + stacked.Axis(axis));
    }
    stacked = {y, stacked.type, stacked.shape};
  }
  return outputs;
}

void Scan(NodeCall& c) {
  if (c.version > 8) {
    c.outputs = Scanned(c, c.inputs, "scan_input_directions");
    return;
  }
  // In opset 8, everything has a batch.
  if (c.has(0))
    Unsupported("Whittle lacks its sequence_lens; use opset 9 or later");
  const Body one_sample = [&](const Int& sample, const Operands& /*carried*/) {
    Operands inputs = Some(c.inputs, 1);
    for (Operand& input : inputs) input = Item(input, 0, sample);
    return Trip{{}, Scanned(c, inputs, "directions")};
  };
  c.outputs = Repeat(c.emitter, c.input(1).Size(0), 1, {}, one_sample);
}

constexpr Handler kHandlers[] = {{"If", If}, {"Loop", Loop}, {"Scan", Scan}};

}  // namespace

Handlers ControlFlowHandlers() { return kHandlers; }

}  // namespace whittle::compiler::onnx

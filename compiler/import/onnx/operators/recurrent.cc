// LSTM, GRU and RNN. PyTorch's operators serve the usual forms, and a loop over
// the steps serves the others.

#include <algorithm>
#include <string>
#include <vector>

#include "compiler/graph/constants.h"
#include "compiler/graph/effects.h"
#include "compiler/import/onnx/operators/families.h"
#include "compiler/import/onnx/support/control.h"

namespace whittle::compiler::onnx {
namespace {

enum class Cell { kRnn, kGru, kLstm };

enum Input {
  kX,
  kW,
  kR,
  kBias,
  kLengths,
  kInitialH,
  kInitialC,
  kPeepholes,
  // Only in DynamicQuantizeLSTM.
  kWScale,
  kWZeroPoint,
  kRScale,
  kRZeroPoint
};

// The outputs of one direction: h at every step, and the last states.
struct Pass {
  Term steps;
  std::vector<Term> states;
};

class Recurrence {
 public:
  Recurrence(NodeCall& c, Cell cell, bool is_quantized = false)
      : c_(c),
        e_(c.emitter),
        cell_(cell),
        is_quantized_(is_quantized),
        direction_(
            c.Choice("direction", {"forward", "reverse", "bidirectional"})),
        directions_(direction_ == 2 ? 2 : 1),
        batch_first_(c.Flag("layout")),
        type_(c.input(kX).type),
        x_(batch_first_ ? c.input(kX).Transpose(0, 1) : c.input(kX).term()),
        steps_(c.input(kX).Size(batch_first_ ? 1 : 0)),
        batch_(c.input(kX).Size(batch_first_ ? 0 : 1)),
        width_(c.Has("hidden_size") ? c.Integer("hidden_size")
                                    : c.input(kR).Size(is_quantized ? 1 : 2)),
        usual_(cell == Cell::kLstm  ? Names{"Sigmoid", "Tanh", "Tanh"}
               : cell == Cell::kGru ? Names{"Sigmoid", "Tanh"}
                                    : Names{"Tanh"}) {
    if (c.Has("activations")) activations_ = c.Get("activations").strings;
    for (int d = 0; !c.Has("activations") && d < directions_; ++d)
      activations_.insert(activations_.end(), usual_.begin(), usual_.end());
    if (activations_.size() < usual_.size() * directions_)
      Damaged("it has too few activations");
  }

  void Run() {
    std::vector<Term> steps;
    std::vector<std::vector<Term>> states(StateCount());
    for (int d = 0; d < directions_; ++d) {
      const bool reverses = direction_ == 1 || d == 1;
      const Pass pass =
          IsUsual(d) ? ByOperator(d, reverses) : ByLoop(d, reverses);
      steps.push_back(pass.steps.Unsqueeze(1));
      for (int i = 0; i < StateCount(); ++i)
        states[i].push_back(pass.states[i]);
    }
    const Term y = e_.Cat(steps, 1);
    c_.ReturnOperand(
        batch_first_
            ? Operand(y.Permute({2, 0, 1, 3}), type_,
                      Ints{batch_, steps_, directions_, width_})
            : Operand(y, type_, Ints{steps_, directions_, batch_, width_}));
    for (const std::vector<Term>& parts : states) {
      const Term state = e_.Cat(parts, 0);
      c_.ReturnOperand(
          batch_first_
              ? Operand(state.Transpose(0, 1), type_,
                        Ints{batch_, directions_, width_})
              : Operand(state, type_, Ints{directions_, batch_, width_}));
    }
  }

 private:
  using Names = std::vector<std::string>;

  int StateCount() const { return cell_ == Cell::kLstm ? 2 : 1; }
  int GateCount() const {
    return cell_ == Cell::kLstm ? 4 : cell_ == Cell::kGru ? 3 : 1;
  }

  // [1, batch, width]
  Term InitialState(int index, int d) const {
    if (!c_.has(kInitialH + index))
      return e_.Full({1, batch_, width_}, 0, DTypeOf(type_));
    const Term all =
        c_.input(kInitialH + index).Transpose(0, batch_first_ ? 1 : 0);
    return directions_ == 1 ? all : all.Narrow(0, d, 1);
  }

  // That of the input if `part` is 0, and that of the state if it is 1.
  Term Bias(int d, int part) const {
    const Int length = GateCount() * width_;
    return c_.has(kBias)
               ? c_.input(kBias).At(0, d).Narrow(0, part * length, length)
               : Term();
  }

  Term Gate(const Term& gates, int dim, int index) const {
    return gates.Narrow(dim, index * width_, width_);
  }

  bool IsUsual(int d) const {
    const auto own = activations_.begin() + d * std::ssize(usual_);
    return (std::equal(usual_.begin(), usual_.end(), own) ||
            (cell_ == Cell::kRnn && *own == "Relu")) &&
           !c_.Has("clip") && !c_.Flag("input_forget") && !c_.has(kPeepholes) &&
           !c_.has(kLengths) &&
           (cell_ != Cell::kGru || c_.Flag("linear_before_reset"));
  }

  // ONNX's gates are i, o, f, c and z, r, h. PyTorch's are i, f, c, o and r, z,
  // h.
  Term InPyTorchOrder(const Term& rows) const {
    if (!rows || cell_ == Cell::kRnn) return rows;
    std::vector<Term> gates;
    for (const int index :
         cell_ == Cell::kLstm ? std::vector{0, 2, 3, 1} : std::vector{1, 0, 2})
      gates.push_back(Gate(rows, 0, index));
    return e_.Cat(gates, 0);
  }

  // One for each row of the weight.
  Term PerRow(int input, int d) const {
    return c_.input(input).At(0, d).Call("aten::expand",
                                         {Ints{GateCount() * width_}});
  }

  core::Value PackedLayer(int d, int part) const {
    const int scale = part == 0 ? kWScale : kRScale;
    const Term weight =
        InPyTorchOrder(c_.input(kW + part).At(0, d).Transpose(0, 1));
    const bool is_signed = c_.input(kW + part).type == ElementType::kInt8;
    const Term zero_points = InPyTorchOrder(PerRow(scale + 1, d));
    const Term signed_weight =
        is_signed ? weight
                  : weight.With("aten::bitwise_xor", 128).To(DType::kInt8);
    const auto value = [&](const Term& term) {
      const core::Value* const constant = e_.VarOf(term)->constant();
      if (constant == nullptr) Unsupported("its weights must be constants");
      return *constant;
    };
    const auto widened = [&](const Term& term, DType dtype, int shift) {
      const core::Value wide = graph::TransformWeights(
          "aten::to.dtype",
          {value(term), static_cast<int>(dtype), false, false, {}});
      return graph::TransformWeights("aten::sub.Scalar", {wide, shift, 1});
    };
    const core::Value quantized = graph::TransformWeights(
        "aten::_make_per_channel_quantized_tensor",
        {value(signed_weight.Call("aten::contiguous")),
         widened(InPyTorchOrder(PerRow(scale, d)), DType::kFloat64, 0),
         widened(zero_points, DType::kInt64, is_signed ? 0 : 128), 0});
    return graph::TransformWeights(
        "quantized::linear_prepack",
        {quantized, value(InPyTorchOrder(Bias(d, part)))});
  }

  // What PyTorch's dynamically quantized LSTM keeps its weights in.
  core::Value PackedCell(int d) const {
    using core::Kind;
    using graph::SequenceOf;
    constexpr std::string_view kClass =
        "__torch__.torch.classes.rnn.CellParamsBase";
    const core::Value state = SequenceOf(
        Kind::kTuple,
        {graph::StringOf("quantized_dynamic"),
         SequenceOf(Kind::kList, {}, "List[Tensor]"),
         SequenceOf(Kind::kList, {}, "List[float]"), graph::IntListOf({0}),
         SequenceOf(Kind::kList, {PackedLayer(d, 0), PackedLayer(d, 1)},
                    "List[__torch__.torch.classes.quantized."
                    "LinearPackedParamsBase]")});
    const core::Value cell = SequenceOf(Kind::kObject, {}, kClass);
    if (!graph::Evaluate(kClass, {cell, state}))
      Misfit("its weights cannot be packed");
    return SequenceOf(Kind::kList, {cell}, absl::StrCat("List[", kClass, "]"));
  }

  Argument Parameters(int d) const {
    if (is_quantized_) return PackedCell(d);
    std::vector<Term> parameters = {c_.input(kW).At(0, d),
                                    c_.input(kR).At(0, d)};
    if (c_.has(kBias))
      parameters.insert(parameters.end(), {Bias(d, 0), Bias(d, 1)});
    for (Term& parameter : parameters) parameter = InPyTorchOrder(parameter);
    return parameters;
  }

  Pass ByOperator(int d, bool reverses) const {
    const char* const name = is_quantized_ ? "aten::quantized_lstm.input"
                             : cell_ == Cell::kLstm ? "aten::lstm.input"
                             : cell_ == Cell::kGru  ? "aten::gru.input"
                             : activations_[d] == "Relu"
                                 ? "aten::rnn_relu.input"
                                 : "aten::rnn_tanh.input";
    const Argument states =
        cell_ == Cell::kLstm
            ? Argument(std::vector{InitialState(0, d), InitialState(1, d)})
            : InitialState(0, d);
    const std::vector<Term> results =
        (reverses ? x_.Flip(0) : x_)
            .CallForAll(name, {states, Parameters(d), c_.has(kBias),
                               /*num_layers=*/1, /*dropout=*/0.0,
                               /*train=*/false, /*bidirectional=*/false,
                               /*batch_first=*/false});
    return {reverses ? results[0].Flip(0) : results[0],
            {results.begin() + 1, results.end()}};
  }

  // Only the activations that have an alpha or a beta use one up.
  Term Activate(const Term& x, int d, size_t index, bool clips = true) const {
    std::vector<double> parameters;
    size_t used[2] = {};
    for (size_t i = 0; i <= d * usual_.size() + index; ++i) {
      const std::string& name = activations_[i];
      const int count =
          name == "Affine" || name == "ScaledTanh" || name == "HardSigmoid" ? 2
          : name == "LeakyRelu" || name == "ThresholdedRelu" || name == "Elu"
              ? 1
              : 0;
      parameters.clear();
      for (int kind = 0; kind < count; ++kind) {
        const char* const list =
            kind == 0 ? "activation_alpha" : "activation_beta";
        if (!c_.Has(list) || used[kind] >= c_.Get(list).reals.size()) break;
        parameters.push_back(c_.Get(list).reals[used[kind]++]);
      }
    }
    std::span<const double> rest = parameters;
    return Activated(clips && c_.Has("clip")
                         ? x.Clamp(-c_.Real("clip"), c_.Real("clip"))
                         : x,
                     activations_[d * usual_.size() + index], rest);
  }

  // [gates * width, inputs]
  Term Weight(int d, int part) const {
    const Operand& all = c_.input(kW + part);
    if (!is_quantized_) return all.At(0, d);
    const int scale = part == 0 ? kWScale : kRScale;
    const Ints rows = {GateCount() * width_};
    return Dequantized(
        {all.At(0, d).Transpose(0, 1), all.type, Ints{rows[0], all.Size(1)}},
        {{PerRow(scale, d), type_, rows},
         {PerRow(scale + 1, d), all.type, rows},
         0});
  }

  std::vector<Term> LstmStep(int d, const Term& gates, const Term& c) const {
    const auto gate = [&](int index, const Term& seen) {
      const Term sum = Gate(gates, -1, index);
      return Activate(
          c_.has(kPeepholes)
              ? sum + seen * Gate(c_.input(kPeepholes).At(0, d), 0, index)
              : sum,
          d, 0);
    };
    const Term input = gate(0, c);
    const Term forget = c_.Flag("input_forget")
                            ? input.Call("aten::rsub.Scalar", {1})
                            : gate(2, c);
    const Term next = forget * c + input * Activate(Gate(gates, -1, 3), d, 1);
    return {gate(1, next) * Activate(next, d, 2, /*clips=*/false), next};
  }

  std::vector<Term> Step(int d, const Term& from_input,
                         const Operands& states) const {
    const Term& h = states[0];
    const Term weight = Weight(d, 1);
    const Term bias = Bias(d, 1);
    const Term from_state = h.Call("aten::linear", {weight, bias});
    if (cell_ == Cell::kRnn) return {Activate(from_input + from_state, d, 0)};
    if (cell_ == Cell::kLstm)
      return LstmStep(d, from_input + from_state, states[1]);
    const Term update =
        Activate(Gate(from_input, -1, 0) + Gate(from_state, -1, 0), d, 0);
    const Term reset =
        Activate(Gate(from_input, -1, 1) + Gate(from_state, -1, 1), d, 0);
    const Term recalled =
        c_.Flag("linear_before_reset")
            ? reset * Gate(from_state, -1, 2)
            : (reset * h).Call(
                  "aten::linear",
                  {Gate(weight, 0, 2), bias ? Gate(bias, 0, 2) : bias});
    const Term fresh = Activate(Gate(from_input, -1, 2) + recalled, d, 1);
    return {fresh + update * (h - fresh)};
  }

  // Past its length, a sample keeps its states and gives zeros.
  Pass ByLoop(int d, bool reverses) const {
    const Term from_inputs =
        x_.Call("aten::linear", {Weight(d, 0), Bias(d, 0)});
    const Term lengths =
        c_.has(kLengths) ? c_.input(kLengths).Unsqueeze(1) : Term();
    const auto state = [&](const Term& term) {
      return Operand(term, type_, Ints{batch_, width_});
    };
    Operands initial;
    for (int i = 0; i < StateCount(); ++i)
      initial.push_back(state(InitialState(i, d).At(0, 0)));
    const Operands results = Repeat(
        e_, steps_, 1, initial, [&](const Int& count, const Operands& states) {
          const Int step = reverses ? steps_ - 1 - count : count;
          const std::vector<Term> next =
              Step(d, from_inputs.At(0, step), states);
          const Term is_live =
              lengths ? lengths.With("aten::gt", step) : Term();
          Trip trip = {.collected = {state(is_live ? is_live.Where(next[0], 0)
                                                   : next[0])}};
          for (int i = 0; i < StateCount(); ++i)
            trip.carried.push_back(
                state(is_live ? is_live.Where(next[i], states[i]) : next[i]));
          return trip;
        });
    Pass pass = {reverses ? results.back().Flip(0) : results.back().term()};
    for (int i = 0; i < StateCount(); ++i)
      pass.states.push_back(
          (lengths ? lengths.With("aten::gt", 0).Where(results[i], 0)
                   : results[i].term())
              .Unsqueeze(0));
    return pass;
  }

  NodeCall& c_;
  Emitter& e_;
  Cell cell_;
  bool is_quantized_;
  int direction_;
  int directions_;
  bool batch_first_;
  ElementType type_;
  Term x_;  // [steps, batch, inputs]
  Int steps_;
  Int batch_;
  Int width_;
  Names usual_;        // The default activations of one direction.
  Names activations_;  // Of all directions.
};

template <Cell kCell, bool kIsQuantized = false>
void Recurrent(NodeCall& c) {
  Recurrence(c, kCell, kIsQuantized).Run();
}

constexpr Handler kHandlers[] = {
    {"GRU", Recurrent<Cell::kGru>},
    {"LSTM", Recurrent<Cell::kLstm>},
    {"RNN", Recurrent<Cell::kRnn>},
    {"com.microsoft.DynamicQuantizeLSTM", Recurrent<Cell::kLstm, true>},
};

}  // namespace

Handlers RecurrentHandlers() { return kHandlers; }

}  // namespace whittle::compiler::onnx

// Dynamically quantized LSTMs, GRUs and cells, with 8-bit or float16 weights.

#include <cstring>

#include "runtime/kernels/quantized/dynamic_quantized.h"
#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/packed_weights.h"
#include "runtime/ops/support/shaping.h"
#include "runtime/ops/support/views.h"

#define WHITTLE_CELL_PARAMS "__torch__.torch.classes.rnn.CellParamsBase"

namespace whittle::ops {
namespace {

using kernels::RecurrentCell;

// Dense copies of the first state, which the kernel turns into the last.
struct Hidden {
  Tensor* h = nullptr;
  Tensor* c = nullptr;  // An LSTM's.
};

// `sizes` are those of h and c, without their width.
Hidden CopyHidden(OperatorCall& call, RecurrentCell cell, const Value& hx,
                  Dims sizes) {
  const bool has_c = cell == RecurrentCell::kLstm;
  if (!call.Check(!has_c || hx.size() == 2, "hx must be two tensors"))
    return {};
  Tensor* const h = has_c ? hx[0].tensor() : hx.tensor();
  sizes.Append(h->sizes[sizes.rank()]);
  const auto copy = [&](Tensor* given) {
    CheckPlain(call, given, DType::kFloat32, "hx");
    call.Check(given->sizes == sizes, "hx must have shape {}, not {}", sizes,
               given->sizes);
    return CopyAs(call, given, DType::kFloat32, ContiguousStrides(sizes));
  };
  return {copy(h), has_c ? copy(hx[1].tensor()) : nullptr};
}

struct Pass {
  RecurrentCell cell;
  Tensor* rows;
  int64_t steps;
  Tensor* batch_sizes;  // Null unless the sequences are packed.
  bool reverse;
};

// `out` has a row for each of the input's, and may be some columns of a wider
// matrix.
void RunPass(OperatorCall& call, const Pass& pass, const Value& w_ih,
             const Value& w_hh, Hidden hidden, Tensor* out) {
  const PackedLinear input = ReadPackedLinear(call, w_ih);
  const PackedLinear state = ReadPackedLinear(call, w_hh);
  const int64_t batch = hidden.h->sizes[0];
  const int64_t width = hidden.h->sizes[1];
  const int64_t gates = GateCount(pass.cell) * width;
  const Dims& sizes = pass.rows->sizes;
  CheckPlain(call, pass.rows, DType::kFloat32, "the input");
  call.Check(input.inputs == sizes[1] && state.inputs == width &&
                 input.outputs == gates && state.outputs == gates &&
                 input.real == state.real,
             "weights for {} inputs and {} hidden units do not suit {} and {}",
             input.inputs, state.inputs, sizes[1], width);
  const auto scratch_for = [&](const kernels::DynamicLinearParams& product) {
    return input.real ? 0 : product.ScratchSize(call.thread_count());
  };
  const int64_t scratch =
      kernels::Greatest(scratch_for({sizes[0], input.inputs, gates}),
                        scratch_for({batch, state.inputs, gates}));
  call.Launch(kernels::kDynamicRecurrent, DType::kFloat32,
              {pass.steps, batch, sizes[0], sizes[1], width, out->strides[0],
               pass.cell, pass.reverse, input.real},
              {out, hidden.h, hidden.c,
               call.NewTensor(DType::kFloat32, {sizes[0] + batch, gates}),
               call.Scratch(DType::kInt64, scratch)},
              {Contiguous(call, pass.rows), input.weights, input.bias,
               state.weights, state.bias, pass.batch_sizes},
              "batch_sizes does not describe this data");
}

void ReturnHidden(OperatorCall& call, Hidden hidden) {
  call.Return(hidden.h);
  if (hidden.c != nullptr) call.Return(hidden.c);
}

// Gives the last layer's rows.
Tensor* RunLayers(OperatorCall& call, Pass pass, int64_t batch,
                  ArgumentIndex first, Hidden& hidden) {
  WHITTLE_ARGUMENTS_FROM(first, kHx, kParams, kHasBiases, kNumLayers, kDropout,
                         kTrain, kBidirectional);
  const Value& params = call.arg(kParams);
  const int64_t directions = call.flag(kBidirectional) ? 2 : 1;
  call.Check(params.size() > 0 && params.size() % directions == 0 &&
                 params.size() / directions == call.integer(kNumLayers),
             "{} parameters do not make {} layers", params.size(),
             call.integer(kNumLayers));
  call.Check(!call.flag(kTrain) || call.real(kDropout) == 0 ||
                 params.size() == directions,
             "dropout is for training; export the model in eval mode");
  hidden = CopyHidden(call, pass.cell, call.arg(kHx), {params.size(), batch});
  Tensor* out = pass.rows;
  for (int64_t i = 0; i < params.size() && call.ok(); ++i) {
    const int64_t width = hidden.h->sizes[2];
    pass.reverse = i % directions == 1;
    if (!pass.reverse) {
      pass.rows = out;
      out =
          call.NewTensor(DType::kFloat32, {out->sizes[0], directions * width});
    }
    CheckClass(call, params[i], WHITTLE_CELL_PARAMS);
    RunPass(call, pass, params[i][1], params[i][2],
            {Selected(call, hidden.h, 0, i),
             hidden.c != nullptr ? Selected(call, hidden.c, 0, i) : nullptr},
            Narrowed(call, out, 1, pass.reverse ? width : 0, width));
  }
  return out;
}

void RunOnBatch(OperatorCall& call, RecurrentCell cell) {
  WHITTLE_ARGUMENTS(kInput, kHx, kParams, kHasBiases, kNumLayers, kDropout,
                    kTrain, kBidirectional, kBatchFirst);
  const int time_dim = call.flag(kBatchFirst) ? 1 : 0;
  if (!CheckPlain(call, call.tensor(kInput), DType::kFloat32, "the input") ||
      !call.Check(call.tensor(kInput)->rank() == 3,
                  "the input must have 3 dimensions, not shape {}",
                  call.tensor(kInput)->sizes)) {
    return;
  }
  Tensor* const input = Transposed(call, call.tensor(kInput), 0, time_dim);
  Dims sizes = input->sizes;
  Hidden hidden;
  Tensor* const out = RunLayers(
      call,
      {cell, Reshaped(call, input, {sizes.Product(0, 2), sizes[2]}), sizes[0]},
      sizes[1], kHx, hidden);
  sizes[2] = out->sizes[1];
  call.Return(Transposed(call, Reshaped(call, out, sizes), 0, time_dim));
  ReturnHidden(call, hidden);
}

void RunOnPackedSequence(OperatorCall& call, RecurrentCell cell) {
  WHITTLE_ARGUMENTS(kData, kBatchSizes, kHx);
  Tensor* const batch_sizes = Contiguous(call, call.tensor(kBatchSizes));
  const Value& hx = call.arg(kHx);
  const Tensor* const h = hx.is(Kind::kList) ? hx[0].tensor() : hx.tensor();
  if (!CheckPlain(call, batch_sizes, DType::kInt64, "batch_sizes") ||
      !call.Check(h != nullptr && call.tensor(kData)->rank() == 2,
                  "expected a matrix of data, and hx")) {
    return;
  }
  Hidden hidden;
  call.Return(RunLayers(
      call, {cell, call.tensor(kData), batch_sizes->numel(), batch_sizes},
      h->sizes[1], kHx, hidden));
  ReturnHidden(call, hidden);
}

// The biases among the arguments are also in the weights, which are what
// counts.
void RunOneStep(OperatorCall& call, RecurrentCell cell) {
  WHITTLE_ARGUMENTS(kInput, kHx, kWIh, kWHh);
  Tensor* const input = call.tensor(kInput);
  const Hidden hidden =
      CopyHidden(call, cell, call.arg(kHx), {input->sizes[0]});
  if (!call.Check(input->rank() == 2,
                  "the input must have 2 dimensions, not shape {}",
                  input->sizes)) {
    return;
  }
  RunPass(call, {cell, input, 1}, call.arg(kWIh), call.arg(kWHh), hidden,
          call.NewTensor(DType::kFloat32, hidden.h->sizes));
  ReturnHidden(call, hidden);
}

// The oldest layout has the integers, biases, scales and zero points apart.
Value LinearFromParts(OperatorCall& call, const Value& state, int index) {
  Tensor* const integers = state[1][index].tensor();
  if (!call.Check(integers != nullptr && integers->dtype == DType::kInt8,
                  "the weights must be int8"))
    return {};
  Tensor* const weight =
      Mark(Aliased(call, integers),
           PerTensor(call.status(), QuantizedType::kInt8,
                     state[2][index].real(), state[3][index].integer()));
  return NewObject(
      call, WHITTLE_PACKED_LINEAR, LinearPackedParams,
      NewSequenceOf(call, Kind::kTuple, {weight, state[1][2 + index]}));
}

}  // namespace

// The state is the layout's name, and lists of tensors, floats, ints and packed
// linear layers. After it, the object holds the input's layer and the state's.
void CellParams(OperatorCall& call) {
  WHITTLE_ARGUMENTS(kSelf, kState);
  const Value& state = call.arg(kState);
  if (std::strcmp(state[0].text(), "quantized") == 0) {
    FillObject(call, {LinearFromParts(call, state, 0),
                      LinearFromParts(call, state, 1)});
  } else if (call.Check(state[4].size() == 2, "the layout \"{}\" is unknown",
                        state[0].text())) {
    FillObject(call, {state[4][0], state[4][1]});
  }
}

void DynamicLstm(OperatorCall& call) { RunOnBatch(call, RecurrentCell::kLstm); }
void DynamicGru(OperatorCall& call) { RunOnBatch(call, RecurrentCell::kGru); }
void DynamicLstmPacked(OperatorCall& call) {
  RunOnPackedSequence(call, RecurrentCell::kLstm);
}
void DynamicGruPacked(OperatorCall& call) {
  RunOnPackedSequence(call, RecurrentCell::kGru);
}
void DynamicLstmCell(OperatorCall& call) {
  RunOneStep(call, RecurrentCell::kLstm);
}
void DynamicGruCell(OperatorCall& call) {
  RunOneStep(call, RecurrentCell::kGru);
}
void DynamicTanhCell(OperatorCall& call) {
  RunOneStep(call, RecurrentCell::kTanh);
}
void DynamicReluCell(OperatorCall& call) {
  RunOneStep(call, RecurrentCell::kRelu);
}

#define WHITTLE_LAYERS_ARGUMENTS                                     \
  WHITTLE_CELL_PARAMS                                                \
  "[] params, bool has_biases, int num_layers, float dropout, bool " \
  "train, bool bidirectional"
#define WHITTLE_LSTM_END                                                      \
  ", *, ScalarType? dtype=None, bool use_dynamic=False) -> (Tensor, Tensor, " \
  "Tensor)"
#define WHITTLE_STEP_ARGUMENTS                          \
  WHITTLE_PACKED_LINEAR " w_ih, " WHITTLE_PACKED_LINEAR \
                        " w_hh, Tensor b_ih, Tensor b_hh)"
constexpr Traits kGivesReals = {
    .results = {Gives::kFloat32, Gives::kFloat32, Gives::kFloat32}};
#define WHITTLE_RECURRENT(function, schema)              \
  {WHITTLE_FUNCTION(function),    DTypeRule::kQuantized, \
   {&kernels::kDynamicRecurrent}, schema,                \
   kPure | kSumsProducts,         kGivesReals}

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(CellParams),
     DTypeRule::kQuantized,
     {&kernels::kPackQuantizedWeights},
     WHITTLE_CELL_PARAMS "(Any self, Any state) -> ()"},
    WHITTLE_RECURRENT(DynamicLstm,
                      "aten::quantized_lstm.input(Tensor input, Tensor[] "
                      "hx, " WHITTLE_LAYERS_ARGUMENTS
                      ", bool batch_first" WHITTLE_LSTM_END),
    WHITTLE_RECURRENT(
        DynamicLstmPacked,
        "aten::quantized_lstm.data(Tensor data, Tensor batch_sizes, Tensor[] "
        "hx, " WHITTLE_LAYERS_ARGUMENTS WHITTLE_LSTM_END),
    WHITTLE_RECURRENT(DynamicGru,
                      "aten::quantized_gru.input(Tensor input, Tensor "
                      "hx, " WHITTLE_LAYERS_ARGUMENTS
                      ", bool batch_first) -> (Tensor, Tensor)"),
    WHITTLE_RECURRENT(DynamicGruPacked,
                      "aten::quantized_gru.data(Tensor data, Tensor "
                      "batch_sizes, Tensor hx, " WHITTLE_LAYERS_ARGUMENTS
                      ") -> (Tensor, Tensor)"),
    WHITTLE_RECURRENT(
        DynamicLstmCell,
        "quantized::quantized_lstm_cell_dynamic(Tensor input, "
        "Tensor[] hx, " WHITTLE_PACKED_LINEAR " w_ih, " WHITTLE_PACKED_LINEAR
        " w_hh, Tensor bias_ih, Tensor bias_hh) -> (Tensor, Tensor)"),
    WHITTLE_RECURRENT(DynamicGruCell,
                      "quantized::quantized_gru_cell_dynamic(Tensor input, "
                      "Tensor hx, " WHITTLE_STEP_ARGUMENTS " -> Tensor"),
    WHITTLE_RECURRENT(DynamicTanhCell,
                      "quantized::quantized_rnn_tanh_cell_dynamic(Tensor "
                      "input, Tensor hx, " WHITTLE_STEP_ARGUMENTS " -> Tensor"),
    WHITTLE_RECURRENT(DynamicReluCell,
                      "quantized::quantized_rnn_relu_cell_dynamic(Tensor "
                      "input, Tensor hx, " WHITTLE_STEP_ARGUMENTS " -> Tensor"),
};
WHITTLE_OPERATOR_FAMILY(quantized_recurrent, kOperators);

}  // namespace whittle::ops

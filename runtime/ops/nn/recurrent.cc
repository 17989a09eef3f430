// LSTM, GRU and plain recurrent networks: whole stacks, and single cells.

#include "runtime/kernels/nn/recurrent.h"

#include "runtime/ops/support/arguments.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/declaration.h"
#include "runtime/ops/support/products.h"
#include "runtime/ops/support/promotion.h"
#include "runtime/ops/support/views.h"

namespace whittle::ops {
namespace {

WHITTLE_ARGUMENTS(kInput);

// A kernel, without its name, and the number of its gates.
struct CellType {
  using Params = kernels::RecurrentParams;
  uint32_t id;
  int gate_count;

  bool has_c() const { return gate_count == 4; }
};

constexpr CellType kLstmCell = {kernels::kLstm.id, 4};
constexpr CellType kGruCell = {kernels::kGru.id, 3};
constexpr CellType kTanhCell = {kernels::kRnnTanh.id, 1};
constexpr CellType kReluCell = {kernels::kRnnRelu.id, 1};

// One direction of one layer. The biases and the projection may be null.
struct Weights {
  Tensor* w_ih;
  Tensor* w_hh;
  Tensor* b_ih;
  Tensor* b_hh;
  Tensor* w_hr;
};

// Dense copies of the first state, which the kernels turn into the last.
struct State {
  Tensor* h;
  Tensor* c;  // Null without an LSTM.
};

struct Sequences {
  Tensor* rows;  // A row for each step of each sequence.
  int64_t steps;
  Tensor* batch_sizes;  // Null unless they are packed.
};

// Checks a tensor that may be null, and gives it as kernels take it.
Tensor* Checked(OperatorCall& call, Tensor* tensor, const char* name,
                const Dims& sizes) {
  if (tensor == nullptr) return nullptr;
  call.Check(tensor->sizes == sizes, "{} must have shape {}, not {}", name,
             sizes, tensor->sizes);
  CheckSameDType(call, call.tensor(kInput), tensor);
  return Dense(call, tensor, ComputeType(tensor->dtype));
}

// `leading` are the sizes of h and c, apart from their widths.
State ReadState(OperatorCall& call, CellType cell, const Value& hx,
                const Dims& leading) {
  if (cell.has_c() && !call.Check(hx.size() == 2, "hx must be two tensors"))
    return {};
  Tensor* parts[2] = {};
  for (int i = 0; i < (cell.has_c() ? 2 : 1); ++i) {
    Tensor* const given = cell.has_c() ? hx[i].tensor() : hx.tensor();
    Dims sizes = leading;
    sizes.Append(kernels::Greatest(given->sizes[leading.rank()], 1));
    parts[i] = CopyAs(call, Checked(call, given, "hx", sizes),
                      ComputeType(given->dtype), ContiguousStrides(sizes));
  }
  return {parts[0], parts[1]};
}

void ReturnState(OperatorCall& call, State state) {
  const DType dtype = call.tensor(kInput)->dtype;
  call.Return(Convert(call, state.h, dtype));
  if (state.c != nullptr) call.Return(Convert(call, state.c, dtype));
}

// `out` has a row for each of the input's, and may be some columns of a wider
// matrix.
void RunLayer(OperatorCall& call, CellType cell, const Sequences& input,
              const Weights& weights, State state, bool reverse, Tensor* out) {
  const int64_t width = state.h->sizes[1];
  const int64_t hidden = state.c != nullptr ? state.c->sizes[1] : width;
  const int64_t gates = cell.gate_count * hidden;
  call.Check(weights.w_hr != nullptr || width == hidden,
             "h and c differ in width, without a projection");
  Tensor* const input_gates =
      ApplyLinear(call, input.rows,
                  Checked(call, weights.w_ih, "for this input and hx, w_ih",
                          {gates, input.rows->sizes[1]}),
                  Checked(call, weights.b_ih, "b_ih", {gates}));
  const kernels::RecurrentParams params = {.steps = input.steps,
                                           .batch = state.h->sizes[0],
                                           .rows = input.rows->sizes[0],
                                           .gates = gates,
                                           .hidden = hidden,
                                           .state = width,
                                           .output_stride = out->strides[0],
                                           .reverse = reverse};
  call.Launch(
      cell, out->dtype, params,
      {out, state.h, state.c,
       call.Scratch(out->dtype, kernels::RecurrentScratchSize(params))},
      {input_gates, Checked(call, weights.w_hh, "w_hh", {gates, width}),
       Checked(call, weights.b_hh, "b_hh", {gates}),
       Checked(call, weights.w_hr, "w_hr", {width, hidden}), input.batch_sizes},
      "batch_sizes does not describe this data");
}

// Runs all the layers, and returns the last one's rows.
Tensor* RunStack(OperatorCall& call, CellType cell, Sequences input,
                 int64_t batch, ArgumentIndex first, State& state) {
  WHITTLE_ARGUMENTS_FROM(first, kHx, kParams, kHasBiases, kNumLayers, kDropout,
                         kTrain, kBidirectional);
  const Value& all = call.arg(kParams);
  const bool has_biases = call.flag(kHasBiases);
  const int64_t layers = call.integer(kNumLayers);
  const int directions = call.flag(kBidirectional) ? 2 : 1;
  call.Check(!call.flag(kTrain) || call.real(kDropout) == 0 || layers == 1,
             "dropout is for training; export the model in eval mode");
  state = ReadState(call, cell, call.arg(kHx), {layers * directions, batch});
  if (!call.ok()) return input.rows;
  const int64_t width = state.h->sizes[2];
  const bool projects = cell.has_c() && state.c->sizes[2] != width;
  const int each = (has_biases ? 4 : 2) + (projects ? 1 : 0);
  call.Check(layers > 0 && layers <= all.size() &&
                 all.size() == layers * directions * each,
             "{} parameters do not make {} layers", all.size(), layers);

  const DType dtype = state.h->dtype;
  input.rows = Convert(call, input.rows, dtype);
  for (int64_t layer = 0; layer < layers && call.ok(); ++layer) {
    Tensor* const out =
        call.NewTensor(dtype, {input.rows->sizes[0], directions * width});
    for (int direction = 0; direction < directions; ++direction) {
      const int64_t index = layer * directions + direction;
      const auto part = [&](bool present, int offset) {
        return present ? all[index * each + offset].tensor() : nullptr;
      };
      RunLayer(call, cell, input,
               {part(true, 0), part(true, 1), part(has_biases, 2),
                part(has_biases, 3), part(projects, each - 1)},
               {Selected(call, state.h, 0, index),
                cell.has_c() ? Selected(call, state.c, 0, index) : nullptr},
               direction == 1,
               Narrowed(call, out, 1, direction * width, width));
    }
    input.rows = out;
  }
  return Convert(call, input.rows, call.tensor(kInput)->dtype);
}

void RunPadded(OperatorCall& call, CellType cell) {
  WHITTLE_ARGUMENTS(kInput, kHx, kParams, kHasBiases, kNumLayers, kDropout,
                    kTrain, kBidirectional, kBatchFirst);
  const int time_dim = call.flag(kBatchFirst) ? 1 : 0;
  const Dims& given = call.tensor(kInput)->sizes;
  if (!call.Check(given.rank() == 3 && given[time_dim] > 0,
                  "the input must have 3 dimensions and a step, not shape {}",
                  given)) {
    return;
  }
  const int64_t steps = given[time_dim];
  const int64_t batch = given[1 - time_dim];
  Tensor* const rows =
      Reshaped(call, Transposed(call, call.tensor(kInput), 0, time_dim),
               {steps * batch, given[2]});
  State state;
  Tensor* const out =
      RunStack(call, cell, {rows, steps, nullptr}, batch, kHx, state);
  call.Return(Transposed(
      call, Reshaped(call, out, {steps, batch, out->sizes[1]}), 0, time_dim));
  if (call.ok()) ReturnState(call, state);
}

void RunPacked(OperatorCall& call, CellType cell) {
  WHITTLE_ARGUMENTS(kData, kBatchSizes, kHx);
  Tensor* const batch_sizes = call.tensor(kBatchSizes);
  const Tensor* const h =
      cell.has_c() ? call.arg(kHx)[0].tensor() : call.tensor(kHx);
  if (!call.Check(
          h != nullptr && call.tensor(kData)->rank() == 2 &&
              batch_sizes->rank() == 1 && batch_sizes->dtype == DType::kInt64 &&
              IsContiguous(batch_sizes),
          "expected a matrix of data, contiguous int64 batch_sizes and hx")) {
    return;
  }
  State state;
  call.Return(RunStack(call, cell,
                       {call.tensor(kData), batch_sizes->sizes[0], batch_sizes},
                       h->sizes[1], kHx, state));
  if (call.ok()) ReturnState(call, state);
}

void RunCell(OperatorCall& call, CellType cell) {
  WHITTLE_ARGUMENTS(kInput, kHx, kWIh, kWHh, kBIh, kBHh);
  Tensor* const input = call.tensor(kInput);
  call.Check(input->rank() == 2,
             "the input must have 2 dimensions, not shape {}", input->sizes);
  State state = ReadState(call, cell, call.arg(kHx), {input->sizes[0]});
  if (!call.ok()) return;
  const DType dtype = state.h->dtype;
  RunLayer(call, cell, {Convert(call, input, dtype), 1, nullptr},
           {call.tensor(kWIh), call.tensor(kWHh), call.tensor(kBIh),
            call.tensor(kBHh), nullptr},
           state, false, call.NewTensor(dtype, state.h->sizes));
  // PyTorch's GRU makes the new state from the old, so it has the same layout.
  if (cell.id == kGruCell.id && !IsContiguous(call.tensor(kHx)))
    state.h = CopyAs(call, state.h, dtype, PreservedStrides(call.tensor(kHx)));
  ReturnState(call, state);
}

}  // namespace

void Lstm(OperatorCall& call) { RunPadded(call, kLstmCell); }
void LstmPacked(OperatorCall& call) { RunPacked(call, kLstmCell); }
void LstmCell(OperatorCall& call) { RunCell(call, kLstmCell); }
void Gru(OperatorCall& call) { RunPadded(call, kGruCell); }
void GruPacked(OperatorCall& call) { RunPacked(call, kGruCell); }
void GruCell(OperatorCall& call) { RunCell(call, kGruCell); }
void RnnTanh(OperatorCall& call) { RunPadded(call, kTanhCell); }
void RnnTanhPacked(OperatorCall& call) { RunPacked(call, kTanhCell); }
void RnnTanhCell(OperatorCall& call) { RunCell(call, kTanhCell); }
void RnnRelu(OperatorCall& call) { RunPadded(call, kReluCell); }
void RnnReluPacked(OperatorCall& call) { RunPacked(call, kReluCell); }
void RnnReluCell(OperatorCall& call) { RunCell(call, kReluCell); }

#define WHITTLE_STACK_ARGUMENTS                                            \
  "Tensor[] params, bool has_biases, int num_layers, float dropout, bool " \
  "train, bool bidirectional"
#define WHITTLE_CELL_ARGUMENTS \
  "Tensor w_ih, Tensor w_hh, Tensor? b_ih=None, Tensor? b_hh=None"

constexpr Declaration kOperators[] = {
    {WHITTLE_FUNCTION(Lstm),
     DTypeRule::kFirst,
     {&kernels::kMatMul, &kernels::kLstm},
     "aten::lstm.input(Tensor input, Tensor[] hx, " WHITTLE_STACK_ARGUMENTS
     ", bool batch_first) -> (Tensor, Tensor, Tensor)",
     kContraction},
    {WHITTLE_FUNCTION(LstmPacked),
     DTypeRule::kFirst,
     {&kernels::kMatMul, &kernels::kLstm},
     "aten::lstm.data(Tensor data, Tensor batch_sizes, Tensor[] "
     "hx, " WHITTLE_STACK_ARGUMENTS ") -> (Tensor, Tensor, Tensor)",
     kContraction},
    {WHITTLE_FUNCTION(LstmCell),
     DTypeRule::kFirst,
     {&kernels::kMatMul, &kernels::kLstm},
     "aten::lstm_cell(Tensor input, Tensor[] hx, " WHITTLE_CELL_ARGUMENTS
     ") -> (Tensor, Tensor)",
     kContraction},
    {WHITTLE_FUNCTION(Gru),
     DTypeRule::kFirst,
     {&kernels::kMatMul, &kernels::kGru},
     "aten::gru.input(Tensor input, Tensor hx, " WHITTLE_STACK_ARGUMENTS
     ", bool batch_first) -> (Tensor, Tensor)",
     kContraction},
    {WHITTLE_FUNCTION(GruPacked),
     DTypeRule::kFirst,
     {&kernels::kMatMul, &kernels::kGru},
     "aten::gru.data(Tensor data, Tensor batch_sizes, Tensor "
     "hx, " WHITTLE_STACK_ARGUMENTS ") -> (Tensor, Tensor)",
     kContraction},
    {WHITTLE_FUNCTION(GruCell),
     DTypeRule::kFirst,
     {&kernels::kMatMul, &kernels::kGru},
     "aten::gru_cell(Tensor input, Tensor hx, " WHITTLE_CELL_ARGUMENTS
     ") -> Tensor",
     kContraction},
    {WHITTLE_FUNCTION(RnnTanh),
     DTypeRule::kFirst,
     {&kernels::kMatMul, &kernels::kRnnTanh},
     "aten::rnn_tanh.input(Tensor input, Tensor hx, " WHITTLE_STACK_ARGUMENTS
     ", bool batch_first) -> (Tensor, Tensor)",
     kContraction},
    {WHITTLE_FUNCTION(RnnTanhPacked),
     DTypeRule::kFirst,
     {&kernels::kMatMul, &kernels::kRnnTanh},
     "aten::rnn_tanh.data(Tensor data, Tensor batch_sizes, Tensor "
     "hx, " WHITTLE_STACK_ARGUMENTS ") -> (Tensor, Tensor)",
     kContraction},
    {WHITTLE_FUNCTION(RnnTanhCell),
     DTypeRule::kFirst,
     {&kernels::kMatMul, &kernels::kRnnTanh},
     "aten::rnn_tanh_cell(Tensor input, Tensor hx, " WHITTLE_CELL_ARGUMENTS
     ") -> Tensor",
     kContraction},
    {WHITTLE_FUNCTION(RnnRelu),
     DTypeRule::kFirst,
     {&kernels::kMatMul, &kernels::kRnnRelu},
     "aten::rnn_relu.input(Tensor input, Tensor hx, " WHITTLE_STACK_ARGUMENTS
     ", bool batch_first) -> (Tensor, Tensor)",
     kContraction},
    {WHITTLE_FUNCTION(RnnReluPacked),
     DTypeRule::kFirst,
     {&kernels::kMatMul, &kernels::kRnnRelu},
     "aten::rnn_relu.data(Tensor data, Tensor batch_sizes, Tensor "
     "hx, " WHITTLE_STACK_ARGUMENTS ") -> (Tensor, Tensor)",
     kContraction},
    {WHITTLE_FUNCTION(RnnReluCell),
     DTypeRule::kFirst,
     {&kernels::kMatMul, &kernels::kRnnRelu},
     "aten::rnn_relu_cell(Tensor input, Tensor hx, " WHITTLE_CELL_ARGUMENTS
     ") -> Tensor",
     kContraction},
};
WHITTLE_OPERATOR_FAMILY(recurrent, kOperators);

}  // namespace whittle::ops

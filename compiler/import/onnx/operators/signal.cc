// Fourier transforms. In ONNX, a signal's last axis has its real and imaginary
// parts, or just the real one.

#include "compiler/import/onnx/operators/families.h"

namespace whittle::compiler::onnx {
namespace {

bool IsReal(const Operand& signal) {
  const int64_t parts = signal.FixedSize(-1);
  if (parts != 1 && parts != 2)
    Misfit("the last size of its signal must be 1 or 2");
  return parts == 1;
}

// PyTorch has no transforms at 16 bits.
DType WorkingDType(const Operand& signal) {
  return signal.type == ElementType::kDouble ? DType::kFloat64
                                             : DType::kFloat32;
}

// Without the last axis.
Term Numbers(const Operand& signal) {
  const Term parts = signal.To(WorkingDType(signal));
  if (IsReal(signal)) return parts.At(-1, 0);
  return parts.At(-1, 0).Call("aten::complex", {parts.At(-1, 1)});
}

void ReturnParts(NodeCall& c, const Term& parts, const Ints& shape) {
  const Operand& signal = c.input(0);
  c.ReturnOperand({WorkingDType(signal) == signal.dtype()
                       ? parts
                       : parts.To(signal.dtype()),
                   signal.type, shape});
}

void Dft(NodeCall& c) {
  const Operand& signal = c.input(0);
  const Int axis =
      signal.Axis(c.has(2) ? c.input(2).ToInt() : c.Integer("axis", -2));
  const bool is_inverse = c.Flag("inverse");
  const bool is_half = c.Flag("onesided");
  const Int given = signal.Size(axis);
  const Int length = c.has(1)                ? c.input(1).ToInt()
                     : is_inverse && is_half ? 2 * (given - 1)
                                             : given;
  const Int bins = is_half && !is_inverse ? FloorDiv(length, 2) + 1 : length;
  Ints shape = signal.sizes();
  for (int dim = 0; dim < signal.rank(); ++dim)
    shape[dim] = Select(Equal(axis, dim), bins, shape[dim]);
  shape.back() = is_inverse && is_half ? 1 : 2;
  const char* const name =
      is_inverse ? (is_half ? "aten::fft_irfft" : "aten::fft_ifft")
      : is_half && IsReal(signal) ? "aten::fft_rfft"
                                  : "aten::fft_fft";
  const Term y = Numbers(signal).Call(name, {length, axis});
  ReturnParts(c,
              is_inverse && is_half
                  ? y.Unsqueeze(-1)
                  : y.Call("aten::view_as_real").Narrow(axis, 0, bins),
              shape);
}

void Stft(NodeCall& c) {
  Operand signal = c.input(0);
  // PyTorch's exporter leaves out the last axis.
  if (signal.HasRank(2))
    signal = {signal.Unsqueeze(2), signal.type, Joined(signal.sizes(), {1})};
  const Int length = c.has(3)   ? c.input(3).ToInt()
                     : c.has(2) ? c.input(2).Size(0)
                                : signal.Size(1);
  const Int step = c.input(1).ToInt();
  Term frames = Numbers(signal).Call("aten::unfold", {1, length, step});
  if (c.has(2)) frames = frames * c.input(2).To(WorkingDType(signal));
  const Int bins = c.Flag("onesided") ? FloorDiv(length, 2) + 1 : length;
  const Term y =
      frames.Call(c.Flag("onesided") && IsReal(signal) ? "aten::fft_rfft"
                                                       : "aten::fft_fft");
  ReturnParts(
      c, y.Call("aten::view_as_real").Narrow(2, 0, bins),
      {signal.Size(0), FloorDiv(signal.Size(1) - length, step) + 1, bins, 2});
}

// Each column is a triangle between three neighbouring edges.
void MelWeightMatrix(NodeCall& c) {
  Emitter& e = c.emitter;
  const Int count = c.input(0).ToInt();
  const Int length = c.input(1).ToInt();
  const auto mel = [&](int i) {
    return (c.input(i).To(DType::kFloat64) / 700 + 1).Call("aten::log10") *
           2595;
  };
  const Term mels = e.Range(0, count + 2, DType::kFloat64) *
                        ((mel(4) - mel(3)) / (count + 2)) +
                    mel(3);
  const Term hertz = (e.Call("aten::pow.Scalar", {10, mels / 2595}) - 1) * 700;
  const Term edges =
      (hertz * (length + 1) / c.input(2).ToInt()).Call("aten::floor");
  const Term low = edges.Narrow(0, 0, count);
  const Term peak = edges.Narrow(0, 1, count);
  const Term high = edges.Narrow(0, 2, count);
  const Int bins = FloorDiv(length, 2) + 1;
  const Term bin = e.Range(0, bins, DType::kFloat64).Unsqueeze(1);
  const Term slopes =
      bin.With("aten::lt", peak)
          .Where((bin - low) / (peak - low), (high - bin) / (high - peak));
  const ElementType type = c.Type("output_datatype", ElementType::kFloat);
  c.ReturnOperand({bin.With("aten::eq", peak)
                       .Where(1, slopes.Clamp(0, std::nullopt))
                       .To(DTypeOf(type)),
                   type, Ints{bins, count}});
}

constexpr Handler kHandlers[] = {
    {"DFT", Dft},
    {"MelWeightMatrix", MelWeightMatrix},
    {"STFT", Stft},
};

}  // namespace

Handlers SignalHandlers() { return kHandlers; }

}  // namespace whittle::compiler::onnx

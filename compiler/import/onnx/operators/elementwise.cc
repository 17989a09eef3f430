// Arithmetic, comparisons, activations and casts.

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "compiler/import/onnx/operators/families.h"

namespace whittle::compiler::onnx {
namespace {

// A string as a template's argument.
template <size_t kSize>
struct Name {
  // NOLINTNEXTLINE(google-explicit-constructor)
  constexpr Name(const char (&name)[kSize]) { std::copy_n(name, kSize, text); }
  char text[kSize] = {};
};

template <Name kName>
void Unary(NodeCall& c) {
  c.Return(c.input(0).Call(kName.text), c.input(0).shape);
}

// A constant that broadcasting cannot tell from a number is passed as one, as
// a PyTorch model would.
bool IsNumber(const Operand& operand, const Operand& other) {
  return operand.KnownNumber() &&
         (operand.rank() == 0 ||
          (other.shape && operand.rank() <= other.rank()));
}

Argument Second(const Operand& a, const Operand& b) {
  return IsNumber(b, a) ? b.Item() : Argument(b);
}

template <Name kName>
void Binary(NodeCall& c) {
  c.Return(c.input(0).With(kName.text, Second(c.input(0), c.input(1))));
}

// ONNX infers no shape for these before opset 16.
template <Name kName>
void OrEqual(NodeCall& c) {
  Binary<kName>(c);
  c.InferAs("Less", c.inputs);
}

// Passes look for a layer's output first, and for the constant second.
template <Name kName>
void Commutative(NodeCall& c) {
  const bool swaps = c.input(0).constant() != nullptr;
  const Operand& a = c.input(swaps ? 1 : 0);
  c.Return(a.With(kName.text, Second(a, c.input(swaps ? 0 : 1))));
}

template <Name kName>
void OnTensors(NodeCall& c) {
  Term result = c.input(0);
  for (size_t i = 1; i < c.inputs.size(); ++i)
    result = result.Call(kName.text, {c.input(i)});
  c.Return(result);
}

void Sub(NodeCall& c) {
  if (!IsNumber(c.input(0), c.input(1))) return Binary<"aten::sub">(c);
  c.Return(c.input(1).Call("aten::rsub.Scalar", {c.input(0).Item()}));
}

void Div(NodeCall& c) {
  if (IsFloating(c.input(0).type)) return Binary<"aten::div">(c);
  c.Return(c.input(0).Call("aten::div.Tensor_mode", {c.input(1), "trunc"}));
}

void Mod(NodeCall& c) {
  c.Flag("fmod") ? Binary<"aten::fmod">(c) : Binary<"aten::remainder">(c);
}

// The result has the type of the base, whatever that of the exponent.
void Pow(NodeCall& c) {
  const Operand& base = c.input(0);
  const Operand& exponent = c.input(1);
  if (!IsFloating(base.type) && base.type != exponent.type) {
    return c.Return(
        base.To(DType::kFloat64)
            .Call("aten::pow.Tensor_Tensor", {exponent.To(DType::kFloat64)})
            .To(base.dtype()));
  }
  c.Return(
      IsNumber(exponent, base)
          ? base.Call("aten::pow.Tensor_Scalar", {exponent.Item()})
          : base.Call("aten::pow.Tensor_Tensor", {exponent.To(base.dtype())}));
}

void Mean(NodeCall& c) {
  Term sum = c.input(0);
  for (size_t i = 1; i < c.inputs.size(); ++i) sum = sum + c.input(i);
  c.Return(sum / static_cast<double>(c.inputs.size()));
}

void BitShift(NodeCall& c) {
  c.Choice("direction", {"LEFT", "RIGHT"}) == 0
      ? OnTensors<"aten::bitwise_left_shift.Tensor">(c)
      : OnTensors<"aten::bitwise_right_shift.Tensor">(c);
}

void Where(NodeCall& c) {
  const auto choice = [&](const Operand& x) {
    return IsNumber(x, c.input(0)) ? x.Reshape({}) : x.term();
  };
  c.Return(c.input(0).Where(choice(c.input(1)), choice(c.input(2))));
}

void IsInf(NodeCall& c) {
  const Operand& x = c.input(0);
  const bool negative = c.Flag("detect_negative");
  const bool positive = c.Flag("detect_positive");
  if (!negative && !positive) return c.Return(x.With("aten::gt", HUGE_VAL));
  c.Return(x.Call(!negative   ? "aten::isposinf"
                  : !positive ? "aten::isneginf"
                              : "aten::isinf"));
}

void Clip(NodeCall& c) {
  const Operand& x = c.input(0);
  if (c.version < 11) {
    // Its defaults are the ends of float32's range, which float16 cannot hold.
    const auto bound = [&](const char* name, double infinite) {
      const double given = c.Real(name, infinite);
      return std::abs(given) > 3.4e38 ? std::copysign(HUGE_VAL, given) : given;
    };
    return c.Return(x.Clamp(bound("min", -HUGE_VAL), bound("max", HUGE_VAL)));
  }
  if (!c.has(1) && !c.has(2)) return c.ReturnOperand(x);
  const auto is_fixed = [&](int i) {
    return !c.has(i) || c.input(i).KnownNumber();
  };
  const auto number = [&](int i) {
    return c.has(i) ? c.input(i).Item() : Argument(std::nullopt);
  };
  const auto scalar = [&](int i) {
    return !c.has(i) || c.input(i).HasRank(0) ? Term(c.optional(i))
                                              : c.input(i).Reshape({});
  };
  c.Return(is_fixed(1) && is_fixed(2)
               ? x.Clamp(number(1), number(2))
               : x.Call("aten::clamp.Tensor", {scalar(1), scalar(2)}));
}

void LeakyRelu(NodeCall& c) {
  c.Return(c.input(0).Call("aten::leaky_relu", {c.Real("alpha")}));
}

void Elu(NodeCall& c) {
  c.Return(c.input(0).Call("aten::elu", {c.Real("alpha"), c.Real("gamma", 1)}));
}

void Celu(NodeCall& c) {
  c.Return(c.input(0).Call("aten::celu", {c.Real("alpha")}));
}

void Gelu(NodeCall& c) {
  const bool is_exact = c.Choice("approximate", {"none", "tanh"}) == 0;
  c.Return(c.input(0).Call("aten::gelu", {is_exact ? "none" : "tanh"}));
}

void HardSigmoid(NodeCall& c) {
  c.Return(HardSigmoidOf(c.input(0), c.Real("alpha"), c.Real("beta")));
}

void ThresholdedRelu(NodeCall& c) {
  c.Return(c.input(0).Call("aten::threshold", {c.Real("alpha"), 0}));
}

void Softsign(NodeCall& c) {
  c.Return(c.input(0) / (c.input(0).Call("aten::abs") + 1));
}

void Swish(NodeCall& c) {
  const Operand& x = c.input(0);
  const double alpha = c.Real("alpha");
  c.Return(
      alpha == 1 ? x.Call("aten::silu") : x * (x * alpha).Call("aten::sigmoid"),
      x.shape);
}

void PRelu(NodeCall& c) {
  const Operand& x = c.input(0);
  const Operand& slope = c.input(1);
  if (IsFloating(x.type) && IsNumber(slope, x))
    return c.Return(x.Call("aten::leaky_relu", {slope.Item()}));
  c.Return(IsFloating(x.type) ? x.Call("aten::_prelu_kernel", {slope})
                              : x.With("aten::lt", 0).Where(x * slope, x));
}

void CastTo(NodeCall& c, ElementType type) {
  const Operand& x = c.input(0);
  if (x.type == type) return c.ReturnOperand(x);
  if (!HasOwnDType(type)) Unsupported("Whittle cannot cast to ", NameOf(type));
  c.ReturnOperand({x.To(DTypeOf(type)), type, x.shape});
}

void Cast(NodeCall& c) { CastTo(c, c.Type("to", ElementType::kUndefined)); }

void CastLike(NodeCall& c) { CastTo(c, c.input(1).type); }

void BitCast(NodeCall& c) {
  const Operand& x = c.input(0);
  const ElementType type = c.Type("to", ElementType::kUndefined);
  if (!HasOwnDType(type) || !HasOwnDType(x.type) ||
      BitsOf(type) != BitsOf(x.type))
    Unsupported("Whittle cannot read ", NameOf(x.type), " as ", NameOf(type));
  c.ReturnOperand({x.Call("aten::view.dtype", {DTypeOf(type)}), type, x.shape});
}

void Identity(NodeCall& c) { c.ReturnOperand(c.input(0)); }

void Dropout(NodeCall& c) {
  const Operand& x = c.input(0);
  if (c.has(2)) {
    const Int drops = c.has(1) ? c.input(1).With("aten::ne", 0).ToInt() : 1;
    c.emitter.Require(Equal(c.input(2).ToInt() * drops, 0),
                      "dropout is for training; export the model in eval mode");
  }
  c.ReturnOperand(x);
  if (!c.Wants(1)) return;
  const ElementType type = c.version < 10 ? x.type : ElementType::kBool;
  c.ReturnOperand({x.Call("aten::ones_like", {DTypeOf(type)}), type, x.shape});
}

constexpr Handler kHandlers[] = {
    {"Abs", Unary<"aten::abs">},
    {"Acos", Unary<"aten::acos">},
    {"Acosh", Unary<"aten::acosh">},
    {"Add", Commutative<"aten::add">},
    {"And", OnTensors<"aten::logical_and">},
    {"Asin", Unary<"aten::asin">},
    {"Asinh", Unary<"aten::asinh">},
    {"Atan", Unary<"aten::atan">},
    {"Atanh", Unary<"aten::atanh">},
    {"BitCast", BitCast},
    {"BitShift", BitShift},
    {"BitwiseAnd", Binary<"aten::bitwise_and">},
    {"BitwiseNot", Unary<"aten::bitwise_not">},
    {"BitwiseOr", Binary<"aten::bitwise_or">},
    {"BitwiseXor", Binary<"aten::bitwise_xor">},
    {"Cast", Cast},
    {"CastLike", CastLike},
    {"Ceil", Unary<"aten::ceil">},
    {"Celu", Celu},
    {"Clip", Clip},
    {"Cos", Unary<"aten::cos">},
    {"Cosh", Unary<"aten::cosh">},
    {"Div", Div},
    {"Dropout", Dropout},
    {"Elu", Elu},
    {"Equal", Binary<"aten::eq">},
    {"Erf", Unary<"aten::erf">},
    {"Exp", Unary<"aten::exp">},
    {"Floor", Unary<"aten::floor">},
    {"Gelu", Gelu},
    {"Greater", Binary<"aten::gt">},
    {"GreaterOrEqual", OrEqual<"aten::ge">},
    {"HardSigmoid", HardSigmoid},
    {"HardSwish", Unary<"aten::hardswish">},
    {"Identity", Identity},
    {"IsInf", IsInf},
    {"IsNaN", Unary<"aten::isnan">},
    {"LeakyRelu", LeakyRelu},
    {"Less", Binary<"aten::lt">},
    {"LessOrEqual", OrEqual<"aten::le">},
    {"Log", Unary<"aten::log">},
    {"Max", OnTensors<"aten::maximum">},
    {"Mean", Mean},
    {"Min", OnTensors<"aten::minimum">},
    {"Mish", Unary<"aten::mish">},
    {"Mod", Mod},
    {"Mul", Commutative<"aten::mul">},
    {"Neg", Unary<"aten::neg">},
    {"Not", Unary<"aten::logical_not">},
    {"Or", OnTensors<"aten::logical_or">},
    {"PRelu", PRelu},
    {"Pow", Pow},
    {"Reciprocal", Unary<"aten::reciprocal">},
    {"Relu", Unary<"aten::relu">},
    {"Round", Unary<"aten::round">},
    {"Selu", Elu},
    {"Sigmoid", Unary<"aten::sigmoid">},
    {"Sign", Unary<"aten::sign">},
    {"Sin", Unary<"aten::sin">},
    {"Sinh", Unary<"aten::sinh">},
    {"Softplus", Unary<"aten::softplus">},
    {"Softsign", Softsign},
    {"Sqrt", Unary<"aten::sqrt">},
    {"Sub", Sub},
    {"Sum", OnTensors<"aten::add.Tensor">},
    {"Swish", Swish},
    {"Tan", Unary<"aten::tan">},
    {"Tanh", Unary<"aten::tanh">},
    {"ThresholdedRelu", ThresholdedRelu},
    {"Where", Where},
    {"Xor", OnTensors<"aten::logical_xor">},
};

}  // namespace

Term HardSigmoidOf(const Term& x, double alpha, double beta) {
  if (static_cast<float>(alpha) == 1.0F / 6 && beta == 0.5)
    return x.Call("aten::hardsigmoid");
  return (x * alpha + beta).Clamp(0, 1);
}

Term Activated(const Term& x, std::string_view name,
               std::span<const double>& parameters) {
  const auto take = [&](double otherwise) {
    if (parameters.empty()) return otherwise;
    return std::exchange(parameters, parameters.subspan(1)).front();
  };
  const std::string kind = absl::AsciiStrToLower(name);
  if (kind == "relu" || kind == "tanh" || kind == "sigmoid" ||
      kind == "softplus")
    return x.Call("aten::" + kind);
  if (kind == "softsign") return x / (x.Call("aten::abs") + 1);
  if (kind == "leakyrelu") return x.Call("aten::leaky_relu", {take(0.01)});
  if (kind == "elu") return x.Call("aten::elu", {take(1)});
  if (kind == "thresholdedrelu") return x.Call("aten::threshold", {take(1), 0});
  const double alpha = take(kind == "hardsigmoid" ? 0.2 : 1);
  if (kind == "hardsigmoid") return HardSigmoidOf(x, alpha, take(0.5));
  if (kind == "affine") return x * alpha + take(0);
  if (kind == "scaledtanh") return (x * take(1)).Call("aten::tanh") * alpha;
  if (kind == "clip") return x.Clamp(alpha, take(HUGE_VAL));
  Unsupported("Whittle lacks its activation \"", name, "\"");
}

Handlers ElementwiseHandlers() { return kHandlers; }

}  // namespace whittle::compiler::onnx

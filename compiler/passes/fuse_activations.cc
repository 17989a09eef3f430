// Recognises the activations that exporters spell out as x times a gate: GELU
// in both forms, SiLU, Mish and hardswish.

#include <numbers>
#include <utility>

#include "compiler/passes/polynomial.h"

namespace whittle::compiler {
namespace {

constexpr double kTanhSlope = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
constexpr double kTanhCubic = 0.044715;

struct Activation {
  const char* name;
  const char* approximate = nullptr;
};

// For a result that is `whole`, which has the term x * gate.
std::optional<Activation> Match(Expression& expression, const Polynomial& whole,
                                Var* x, Var* gate) {
  const auto applies = [&](std::string_view name, const Polynomial& to) {
    const Node* const node = expression.Producer(gate, name);
    return node != nullptr && AreClose(expression.Expand(*node, 0), to);
  };
  const auto clamps = [&](double max, const Polynomial& argument) {
    for (const char* name : {"aten::clamp", "aten::hardtanh"}) {
      const Node* const node = expression.Producer(gate, name);
      if (node != nullptr && expression.Number(node->input(1)) == 0 &&
          expression.Number(node->input(2)) == max)
        return applies(name, argument);
    }
    return max == 6 && applies("aten::relu6", argument);
  };
  const Polynomial just_x = {{{x}, 1}};
  if (AreClose(whole, {{{x}, 0.5}, {{x, gate}, 0.5}})) {
    if (applies("aten::erf", {{{x}, 1 / std::numbers::sqrt2}}))
      return Activation{"aten::gelu", "none"};
    if (applies("aten::tanh",
                {{{x}, kTanhSlope}, {{x, x, x}, kTanhSlope * kTanhCubic}}))
      return Activation{"aten::gelu", "tanh"};
  }
  if (AreClose(whole, {{{x, gate}, 1.0 / 6}}) && clamps(6, {{{}, 3}, {{x}, 1}}))
    return Activation{"aten::hardswish"};
  if (!AreClose(whole, {{{x, gate}, 1}})) return std::nullopt;
  if (applies("aten::sigmoid", just_x)) return Activation{"aten::silu"};
  if (applies("aten::hardsigmoid", just_x) ||
      clamps(1, {{{}, 0.5}, {{x}, 1.0 / 6}}))
    return Activation{"aten::hardswish"};
  const Node* const tanh = expression.Producer(gate, "aten::tanh");
  const Node* const softplus =
      tanh != nullptr
          ? expression.Producer(expression.Read(*tanh, 0), "aten::softplus")
          : nullptr;
  if (softplus != nullptr && expression.Read(*softplus, 0) == x &&
      expression.Number(softplus->input(1)) == 1 &&
      expression.Number(softplus->input(2)) >= 20)
    return Activation{"aten::mish"};
  return std::nullopt;
}

bool Fuse(PassContext& context, Node* node) {
  if (!graph::IsCallOf(*node, {"aten::mul", "aten::div", "aten::add"}))
    return false;
  Expression expression(context, node);
  const Polynomial whole = expression.Expand();
  for (const auto& [term, coefficient] : whole) {
    if (term.size() != 2 || whole.size() > 2) continue;
    for (const auto& [x, gate] : {std::pair(*term.begin(), *term.rbegin()),
                                  std::pair(*term.rbegin(), *term.begin())}) {
      const std::optional<Activation> found = Match(expression, whole, x, gate);
      if (!found || !expression.IsPlain()) continue;
      Builder b = Builder::Before(node);
      std::vector<Var*> inputs = {x};
      if (found->approximate != nullptr)
        inputs.push_back(b.String(found->approximate));
      context.Replace(node, {b.Call(found->name, inputs)});
      return true;
    }
  }
  return false;
}

}  // namespace

bool FuseActivations(PassContext& context) {
  return RewriteFormulas(context,
                         [&](Node* node) { return Fuse(context, node); });
}

}  // namespace whittle::compiler

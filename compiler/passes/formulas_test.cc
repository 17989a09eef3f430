// The passes that recognise formulas, from text to text.

#include <string>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "compiler/graph/print.h"
#include "compiler/graph/text_testing.h"
#include "compiler/passes/pipeline.h"
#include "gtest/gtest.h"

namespace whittle::compiler {
namespace {

// In a body, %x is float32[2, 4, 3], and %1 is any tensor.
graph::Module WithBody(std::string_view body) {
  std::string text = R"(
method forward(%0 self, %1 x: Tensor) -> Any
  %x: float32[2, 4, 3] = aten::flip(%1, [0]))";
  for (const std::string_view line :
       absl::StrSplit(body, '\n', absl::SkipWhitespace()))
    absl::StrAppend(&text, "\n  ", absl::StripAsciiWhitespace(line));
  return graph::Parsed(text);
}

std::string After(std::string_view body, bool fuses = true) {
  PassOptions options = {.verify_each_pass = true};
  for (const Pass& pass : AllPasses()) options.switches[pass.name] = false;
  for (const char* name : {"fuse_activations", "fuse_norms", "fuse_attention"})
    options.switches.at(name) = fuses;
  for (const char* name : {"fold_constants", "remove_dead_code"})
    options.switches.at(name) = true;
  graph::Module module = WithBody(body);
  RunPasses(module, options);
  return graph::ToString(module, /*with_types=*/false);
}

// The body's result is %y.
void ExpectBecomes(std::string_view body, std::string_view call) {
  EXPECT_EQ(After(absl::StrCat(body, "\nreturn %y")),
            After(absl::StrCat("\n%y = ", call, "\nreturn %y"), false));
}

void ExpectStays(std::string_view body, std::string_view old_text,
                 std::string_view new_text) {
  const std::string changed = absl::StrReplaceAll(
      absl::StrCat(body, "\nreturn %y"), {{old_text, new_text}});
  EXPECT_EQ(After(changed), After(changed, false)) << new_text;
}

constexpr std::string_view kGelu = R"(
    %u = aten::div.Scalar(%x, 1.4142135381698608)
    %e = aten::erf(%u)
    %g = aten::add.Scalar(%e, 1.0)
    %p = aten::mul.Tensor(%x, %g)
    %y = aten::mul.Scalar(%p, 0.5))";

TEST(FormulasTest, GeluInAnyGrouping) {
  ExpectBecomes(kGelu, "aten::gelu(%x)");
  ExpectBecomes(R"(
    %h = aten::mul.Tensor(float32[]{0.5}, %x)
    %u = aten::mul.Scalar(%x, 0.70710678)
    %e = aten::erf(%u)
    %g = aten::add.Scalar(%e, 1)
    %y = aten::mul.Tensor(%g, %h))",
                "aten::gelu(%x)");
  ExpectBecomes(R"(
    %c = aten::pow.Tensor_Scalar(%x, 3.0)
    %d = aten::mul.Scalar(%c, 0.044715)
    %s = aten::add.Tensor(%x, %d)
    %u = aten::mul.Scalar(%s, 0.7978845608)
    %t = aten::tanh(%u)
    %g = aten::add.Scalar(%t, 1.0)
    %h = aten::mul.Scalar(%g, 0.5)
    %y = aten::mul.Tensor(%x, %h))",
                R"(aten::gelu(%x, "tanh"))");
}

TEST(FormulasTest, WhatOnlyResemblesGeluStays) {
  ExpectStays(kGelu, "1.4142135381698608", "1.41");
  ExpectStays(kGelu, "0.5", "0.6");
  ExpectStays(kGelu, "(%x, %g)", "(%1, %g)");
}

TEST(FormulasTest, AFormulaStaysIfTheModelCouldTell) {
  ExpectStays(kGelu, "return %y", "%z = aten::floor(%y)\nreturn %z");
  ExpectStays(kGelu, "return %y", "%z = aten::add.Tensor(%y, %e)\nreturn %z");
  ExpectStays(kGelu, "%g =", "%w = aten::relu_(%x)\n%g =");
  ExpectStays(kGelu, "%x", "%1");  // It may hold integers.
}

TEST(FormulasTest, GatedActivations) {
  ExpectBecomes(R"(
    %g = aten::sigmoid(%x)
    %y = aten::mul.Tensor(%g, %x))",
                "aten::silu(%x)");
  ExpectBecomes(R"(
    %g = aten::hardsigmoid(%x)
    %y = aten::mul.Tensor(%x, %g))",
                "aten::hardswish(%x)");
  ExpectBecomes(R"(
    %s = aten::add.Scalar(%x, 3)
    %g = aten::clamp(%s, 0.0, 6.0)
    %p = aten::mul.Tensor(%x, %g)
    %y = aten::div.Scalar(%p, 6))",
                "aten::hardswish(%x)");
  ExpectBecomes(R"(
    %s = aten::softplus(%x)
    %g = aten::tanh(%s)
    %y = aten::mul.Tensor(%x, %g))",
                "aten::mish(%x)");
}

constexpr std::string_view kLayerNorm = R"(
    %mean = aten::mean.dim(%x, [-1], True)
    %d: float32[2, 4, 3] = aten::sub.Tensor(%x, %mean)
    %squares: float32[2, 4, 3] = aten::pow.Tensor_Scalar(%d, 2.0)
    %variance = aten::mean.dim(%squares, [2], True)
    %sum = aten::add.Scalar(%variance, 0.25)
    %root = aten::sqrt(%sum)
    %n = aten::div.Tensor(%d, %root)
    %w = aten::mul.Tensor(%n, float32[3]{1, 2, 3})
    %y = aten::add.Tensor(%w, float32[3]{4, 5, 6}))";

TEST(FormulasTest, LayerNorm) {
  ExpectBecomes(kLayerNorm,
                "aten::layer_norm(%x, [3], float32[3]{1, 2, 3}, "
                "float32[3]{4, 5, 6}, 0.25)");
  ExpectStays(kLayerNorm, "[2]", "[1]");
  ExpectStays(kLayerNorm, "[2], True", "[2], False");
  ExpectStays(kLayerNorm, "2.0", "3.0");
  ExpectStays(kLayerNorm, "return %y", "%z = aten::stride(%y)\nreturn %z");
}

TEST(FormulasTest, ANormTakesInOnlyConstantsOfItsShape) {
  ExpectStays(R"(
    %n = aten::layer_norm(%x, [3])
    %y = aten::mul.Tensor(%n, WEIGHT))",
              "WEIGHT", "float32[4, 1]");
  ExpectStays(R"(
    %n = aten::layer_norm(%x, [3], None, BIAS)
    %y = aten::mul.Tensor(%n, float32[3]))",
              "BIAS", "float32[3]");
}

TEST(FormulasTest, RmsNorm) {
  ExpectBecomes(R"(
    %squares = aten::mul.Tensor(%x, %x)
    %mean = aten::mean.dim(%squares, [-2, -1], True)
    %sum = aten::add.Scalar(%mean, 0.25)
    %factor = aten::rsqrt(%sum)
    %y = aten::mul.Tensor(%factor, %x))",
                "aten::rms_norm(%x, [4, 3], None, 0.25)");
}

TEST(FormulasTest, QuantizerDoesNotHoldAFormulaBack) {
  const std::string after = After(R"(
    %gate = aten::sigmoid(%x)
    %z = aten::mul.Tensor(%x, %gate)
    %y = quantized_decomposed::quantize_per_tensor(%z, 0.5, 0, 0, 255, 0)
    return %y)");
  EXPECT_NE(after.find("aten::silu"), std::string::npos) << after;
}

constexpr std::string_view kAttention = R"(
    %q = aten::mul.Scalar(%x, 0.5)
    %s: float32[2, 4, 5] = aten::matmul(%q, float32[2, 3, 5])
    %t = aten::div.Scalar(%s, 4)
    %m = aten::add.Tensor(float32[5], %t)
    %p = aten::softmax.int(%m, 2)
    %y = aten::matmul(%p, float32[2, 5, 6]))";

TEST(FormulasTest, Attention) {
  constexpr std::string_view kFused =
      "whittle::attention(%x, float32[2, 3, 5], float32[2, 5, 6], float32[5], "
      "0.125, ";
  ExpectBecomes(kAttention, absl::StrCat(kFused, "False)"));
  ExpectBecomes(absl::StrReplaceAll(kAttention, {{"%y = aten::matmul(%p", R"(
        %nan = aten::isnan(%p)
        %safe = aten::where.self(%nan, float32[]{0}, %p)
        %y = aten::matmul(%safe)"}}),
                absl::StrCat(kFused, "True)"));
  ExpectBecomes(
      absl::StrReplaceAll(kAttention, {{"%m = aten::add.Tensor(float32[5], %t)",
                                        R"(
        %f = aten::masked_fill.Scalar(%t, bool[4, 5], -8)
        %m = aten::add.Tensor(float32[5], %f))"}}),
      absl::StrCat(kFused, "False, bool[4, 5], -8.0)"));
  ExpectStays(kAttention, "(%m, 2)", "(%m, 1)");
  ExpectStays(kAttention, "float32[2, 5, 6]", "float32[5]");
  ExpectStays(kAttention, "(float32[5], %t)", "(int64[5], %t)");
  ExpectStays(kAttention, "return %y", "%z = tuple(%y, %p)\nreturn %z");
}

}  // namespace
}  // namespace whittle::compiler

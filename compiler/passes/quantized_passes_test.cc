// The passes for quantized models, from text to text. tests/optimizer compares
// their answers with PyTorch's.

#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "compiler/graph/print.h"
#include "compiler/graph/text_testing.h"
#include "compiler/passes/pipeline.h"
#include "gtest/gtest.h"

namespace whittle::compiler {
namespace {

// The body is that of forward(%0 self, %1 x: Tensor). Q and DQ stand for the
// calls per tensor, and INT8 for their last three arguments.
graph::Module WithBody(std::string_view body) {
  return graph::Parsed(absl::StrCat(
      "method forward(%0 self, %1 x: Tensor) -> Any",
      absl::StrReplaceAll(
          body,
          {{" Q(", " quantized_decomposed::quantize_per_tensor("},
           {" DQ(", " quantized_decomposed::dequantize_per_tensor("},
           {" DQ_CHANNELS(", " quantized_decomposed::dequantize_per_channel("},
           {"INT8", "-128, 127, 1"}})));
}

struct Result {
  std::string text;
  std::string reasons;
};

Result After(const char* pass, std::string_view body) {
  PassOptions options = {.verify_each_pass = true};
  for (const Pass& other : AllPasses()) options.switches[other.name] = false;
  options.switches.at(pass) = options.switches.at("remove_dead_code") = true;
  graph::Module module = WithBody(body);
  Result result;
  for (const SkippedFusion& skipped : RunPasses(module, options))
    absl::StrAppend(&result.reasons, skipped.subject, ": ", skipped.reason);
  result.text = graph::ToString(module, /*with_types=*/false);
  return result;
}

// The elements of a large tensor, such as a packed weight, are not printed.
void ExpectRewrite(const char* pass, std::string_view before,
                   std::string_view after) {
  EXPECT_EQ(After(pass, before).text,
            graph::ToString(WithBody(after), /*with_types=*/false));
}

void ExpectNoRewrite(const char* pass, std::string_view body) {
  ExpectRewrite(pass, body, body);
}

void ExpectSkip(std::string_view body, std::string_view reason) {
  ExpectNoRewrite("fuse_quantized", body);
  EXPECT_EQ(After("fuse_quantized", body).reasons, reason);
}

TEST(FuseQuantizedTest, TakesInAClampAndTheQuantizer) {
  ExpectRewrite("fuse_quantized", R"(
    %x = DQ(%1, 0.5, 3, INT8)
    %w = DQ(int8[2, 3, 3, 3], 0.25, 0, INT8)
    %y = aten::conv2d(%x, %w, float32[2]{1, 2}, [2, 2])
    %z = aten::hardtanh_(%y, 0.0, 6.0)
    %q = Q(%z, 0.125, -100, INT8)
    return %q)",
                R"(
    %q = whittle::integer_conv(%1, 0.5, 3, int32[1, 176], [2, 3, 3, 3], float32[2]{1, 2}, [2, 2], [0, 0], [1, 1], False, [0], 1, True, -100.0, -52.0, 0.125, -100, 1)
    return %q)");
}

TEST(FuseQuantizedTest, LooksThroughTheViewsOfADecomposedLayer) {
  ExpectRewrite("fuse_quantized", R"(
    %x = DQ(%1, 0.5, 3, INT8)
    %w = DQ_CHANNELS(int8[2, 4], float32[2]{1, 2}, None, 0, INT8)
    %rows = aten::view(%x, [6, 4])
    %t = aten::permute(%w, [1, 0])
    %y = aten::addmm(float32[2]{1, 2}, %rows, %t)
    %z = aten::view(%y, [2, 3, 2])
    %q = Q(%z, 0.125, 0, INT8)
    return %q)",
                R"(
    %rows = aten::reshape(%1, [6, 4])
    %y = whittle::integer_linear(%rows, 0.5, 3, int32[1, 80], [2, 4], float32[2]{1, 2}, -128.0, 127.0, 0.125, 0, 1)
    %q = aten::reshape(%y, [2, 3, 2])
    return %q)");
}

TEST(FuseQuantizedTest, TakesADynamicScaleAndALaterBias) {
  ExpectRewrite("fuse_quantized", R"(
    %s, %z = quantized_decomposed::choose_qparams.tensor(%1, 0, 255, 0.001, 0)
    %q = quantized_decomposed::quantize_per_tensor.tensor(%1, %s, %z, 0, 255, 0)
    %x = quantized_decomposed::dequantize_per_tensor.tensor(%q, %s, %z, 0, 255, 0)
    %w = DQ(uint8[4, 2], 0.25, 130, 0, 255, 0)
    %y = aten::matmul(%x, %w)
    %sum = aten::add.Tensor(float32[2]{1, 2}, %y)
    return %sum)",
                R"(
    %s, %z = quantized_decomposed::choose_qparams.tensor(%1, 0, 255, 0.001, 0)
    %q = quantized_decomposed::quantize_per_tensor.tensor(%1, %s, %z, 0, 255, 0)
    %y = whittle::integer_linear.dynamic(%q, %s, %z, int32[1, 80], [2, 4], float32[2]{1, 2}, -inf, inf, 1.0, 0, 6)
    return %y)");
}

TEST(FuseQuantizedTest, GivesFloatsToASecondReader) {
  ExpectRewrite("fuse_quantized", R"(
    %x = DQ(%1, 0.5, 3, INT8)
    %w = DQ(int8[2, 4], 0.25, 0, INT8)
    %y = aten::linear(%x, %w)
    %q = Q(%y, 0.125, 0, INT8)
    %both = tuple(%y, %q)
    return %both)",
                R"(
    %y = whittle::integer_linear(%1, 0.5, 3, int32[1, 80], [2, 4], float32[2]{0, 0}, -inf, inf, 1.0, 0, 6)
    %q = Q(%y, 0.125, 0, INT8)
    %both = tuple(%y, %q)
    return %both)");
}

TEST(FuseQuantizedTest, FusesAnAdditionInPlace) {
  ExpectRewrite("fuse_quantized", R"(
    %a = DQ(%1, 0.5, 3, INT8)
    %b = DQ(%1, 0.25, 0, INT8)
    %sum = aten::add_.Tensor(%a, %b)
    %y = aten::relu_(%sum)
    %q = Q(%y, 0.125, 7, INT8)
    return %q)",
                R"(
    %q = whittle::integer_add(%1, 0.5, 3, %1, 0.25, 0, 7.0, 127.0, 0.125, 7, 1)
    return %q)");
}

TEST(FuseQuantizedTest, SaysWhyALayerStaysInFloats) {
  ExpectSkip(R"(
    %w = DQ(int8[4, 8], 0.25, 0, INT8)
    %y = aten::linear(%1, %w)
    return %y)",
             "aten::linear: its input is not quantized (int8[4, 8])");
  ExpectSkip(R"(
    %x = DQ(%1, 0.5, 3, INT8)
    %y = aten::linear(%x, float32[4, 8])
    return %y)",
             "aten::linear: its weight is not quantized (float32[4, 8])");
  ExpectSkip(R"(
    %x = DQ(%1, 0.5, 3, INT8)
    %w = DQ_CHANNELS(int8[16, 2], float32[2]{1, 2}, None, 1, INT8)
    %y = aten::linear(%x, %w)
    return %y)",
             "aten::linear: its weight has several scales for each output "
             "channel (int8[16, 2])");
  ExpectSkip(R"(
    %x = DQ(%1, 0.5, 3, INT8)
    %w = DQ(int8[1, 70000], 0.25, 0, INT8)
    %y = aten::linear(%x, %w)
    return %y)",
             "aten::linear: its sums could overflow 32 bits (int8[1, 70000])");
}

TEST(FuseQuantizedTest, HeedsWritesToTheRealsAndToTheIntegers) {
  for (const char* written : {"%x", "%1"}) {
    ExpectSkip(absl::StrCat(R"(
      %x = DQ(%1, 0.5, 3, INT8)
      %w = DQ(int8[4, 8], 0.25, 0, INT8)
      %zeros = aten::zero_()",
                            written, R"()
      %y = aten::linear(%x, %w)
      return %y)"),
               "aten::linear: its input is written to (int8[4, 8])");
  }
}

TEST(KeepIntegersTest, AClampNarrowsTheQuantizerBefore) {
  ExpectRewrite("keep_integers", R"(
    %q = Q(%1, 0.5, 3, INT8)
    %x = DQ(%q, 0.5, 3, INT8)
    %y = aten::hardtanh_(%x, 0.0, 6.0)
    %r = Q(%y, 0.5, 3, INT8)
    return %r)",
                R"(
    %q = Q(%1, 0.5, 3, 3, 15, 1)
    return %q)");
}

TEST(KeepIntegersTest, AnotherReaderKeepsItsRange) {
  ExpectRewrite("keep_integers", R"(
    %q = Q(%1, 0.5, 3, INT8)
    %x = DQ(%q, 0.5, 3, INT8)
    %y = aten::relu(%x)
    %r = Q(%y, 0.5, 3, INT8)
    %both = tuple(%x, %r)
    return %both)",
                R"(
    %q = Q(%1, 0.5, 3, INT8)
    %x = DQ(%q, 0.5, 3, INT8)
    %r = aten::clamp(%q, 3, 127)
    %both = tuple(%x, %r)
    return %both)");
}

TEST(KeepIntegersTest, PoolsPadsAndJoinsTheIntegers) {
  ExpectRewrite("keep_integers", R"(
    %x = DQ(%1, 0.5, 3, INT8)
    %padded = aten::constant_pad_nd(%x, [1, 1])
    %parts = list[List[Tensor]](%x, %padded)
    %joined = aten::cat(%parts, -1)
    %pooled = aten::max_pool2d(%joined, [2, 2])
    %q = Q(%pooled, 0.5, 3, INT8)
    %y = aten::neg(%q)
    return %y)",
                R"(
    %padded = aten::constant_pad_nd(%1, [1, 1], 3)
    %parts = list[List[Tensor]](%1, %padded)
    %joined = aten::cat(%parts, -1)
    %pooled = whittle::integer_max_pool2d(%joined, [2, 2])
    %y = aten::neg(%pooled)
    return %y)");
}

TEST(KeepIntegersTest, AFunctionOfOneTensorBecomesATable) {
  ExpectRewrite("keep_integers", R"(
    %x = DQ(%1, 0.5, 3, INT8)
    %gate = aten::sigmoid(%x)
    %y = aten::mul.Tensor(%x, %gate)
    %q = Q(%y, 0.25, 0, 0, 255, 0)
    return %q)",
                R"(
    %q = whittle::integer_lookup(%1, uint8[256])
    return %q)");
  ExpectNoRewrite("keep_integers", R"(
    %x = DQ(%1, 0.5, 3, INT8)
    %y = aten::mul.Tensor(%x, float32[2]{1, 2})
    %q = Q(%y, 0.5, 3, INT8)
    return %q)");
}

TEST(KeepIntegersTest, AResultDoesNotBecomeTheInput) {
  ExpectRewrite("keep_integers", R"(
    %x = DQ(%1, 0.5, 3, INT8)
    %q = Q(%x, 0.5, 3, INT8)
    return %q)",
                R"(
    %q = aten::clamp(%1, -128, 127)
    return %q)");
}

TEST(KeepIntegersTest, AnEmbeddingDequantizesOnlyItsRows) {
  ExpectRewrite("keep_integers", R"(
    %w = DQ(int8[30, 8], 0.25, 0, INT8)
    %y = aten::embedding(%w, %1)
    return %y)",
                R"(
    %rows = aten::embedding(int8[30, 8], %1)
    %y = DQ(%rows, 0.25, 0, INT8)
    return %y)");
}

TEST(QuantizedPassesTest, FoldingWidensABiasButNoWeight) {
  ExpectRewrite("fold_constants", R"(
    %w = DQ(int8[2, 2], 0.25, 0, INT8)
    %b = DQ(int32[2]{4, -8}, 0.25, 0, -1000, 1000, 3)
    %y = aten::linear(%1, %w, %b)
    return %y)",
                R"(
    %w = DQ(int8[2, 2], 0.25, 0, INT8)
    %y = aten::linear(%1, %w, float32[2]{1, -2})
    return %y)");
}

TEST(QuantizedPassesTest, UnpackFakeQuantizeNeedsFloat32AndBytes) {
  ExpectRewrite("unpack_fake_quantize", R"(
    %x = aten::to.dtype(%1, 6)
    %y = aten::fake_quantize_per_tensor_affine(%x, 0.5, 3, 0, 127)
    return %y)",
                R"(
    %x = aten::to.dtype(%1, 6)
    %q = Q(%x, 0.5, 3, 0, 127, 0)
    %y = DQ(%q, 0.5, 3, 0, 127, 0)
    return %y)");
  ExpectNoRewrite("unpack_fake_quantize", R"(
    %y = aten::fake_quantize_per_tensor_affine(%1, 0.5, 3, 0, 127)
    return %y)");
  ExpectNoRewrite("unpack_fake_quantize", R"(
    %x = aten::to.dtype(%1, 6)
    %y = aten::fake_quantize_per_tensor_affine(%x, 0.5, 3, -1, 255)
    return %y)");
}

}  // namespace
}  // namespace whittle::compiler

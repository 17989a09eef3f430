#include "compiler/lower/lower.h"

#include <string>
#include <vector>

#include "compiler/emit/lite_file.h"
#include "compiler/graph/builder.h"
#include "compiler/graph/constants.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "model/model.h"

namespace whittle::compiler {
namespace {

using core::Value;
using graph::NodeKind;
using graph::Var;
using ::testing::ElementsAre;

Value Floats(const std::vector<double>& elements) {
  return graph::TensorOf(DType::kFloat32, {std::ssize(elements)}, elements);
}

// forward((x, times)) adds x to the attribute `times` times, and returns that.
graph::Module Accumulator() {
  graph::Module module{std::string_view("__torch__.Accumulator")};
  const int slot = module.AddAttribute("total", Floats({1, 2}));
  graph::Method& forward = module.AddMethod("forward");
  graph::Builder b(forward.graph.body());
  const graph::Node* const pair =
      b.Add(NodeKind::kUnpackTuple,
            {forward.AddParameter({"pair", "Tuple[Tensor, int]"})}, 2);
  Var* const total = b.GetAttribute(forward.self(), slot);
  graph::Block* const body =
      b.Loop(pair->output(1), b.Constant(true), {})->block();
  graph::Builder(body).Call("aten::add_.Tensor", {total, pair->output(0)});
  body->AddResult(b.Constant(true));
  forward.graph.body()->AddResult(total);
  return module;
}

std::vector<double> Add(model::Model& model, int times) {
  const Value pair =
      graph::SequenceOf(core::Kind::kTuple, {Floats({10, 20}), times});
  return graph::ElementsOf(*model.Call("forward", {&pair, 1}).value().tensor());
}

model::Model InMemory(const graph::Module& module) {
  return {
      Lower(module).value(), model::ModelFile::FromBytes("", "").value(), {}};
}

TEST(Lower, SharesTheWeightsUntilARunWritesToThem) {
  const graph::Module module = Accumulator();
  const core::Tensor& total = *module.object()[0].tensor();
  model::Model model = InMemory(module);
  EXPECT_EQ(model.program().module[0].tensor()->data(), total.data());
  EXPECT_THAT(Add(model, 2), ElementsAre(21, 42));
  EXPECT_THAT(Add(model, 1), ElementsAre(31, 62));
  EXPECT_THAT(graph::ElementsOf(total), ElementsAre(1, 2));
  model::Model fresh = model.Reload();
  EXPECT_THAT(Add(fresh, 0), ElementsAre(1, 2));
}

TEST(Lower, ItsFileLoadsAsTheSameProgram) {
  const absl::Cord file = EmitLiteFile(*Lower(Accumulator()).value(), {});
  model::Model loaded =
      model::Model::FromBytes(std::string(file), "written").value();
  EXPECT_EQ(EmitLiteFile(loaded.program(), {}), file);
  EXPECT_THAT(Add(loaded, 2), ElementsAre(21, 42));
}

TEST(Lower, RefusesAnAttributeThatHoldsItself) {
  graph::Module module = Accumulator();
  const Value list = graph::SequenceOf(core::Kind::kList, {});
  graph::AppendTo(list, list);
  module.AddAttribute("loop", list);
  EXPECT_THAT(std::string(Lower(module).status().message()),
              ::testing::HasSubstr("holds itself"));
  list.sequence()->items.Truncate(0);
}

TEST(Lower, RefusesAMethodWithoutAResult) {
  graph::Module module{std::string_view("__torch__.Empty")};
  module.AddMethod("forward");
  EXPECT_THAT(std::string(Lower(module).status().message()),
              ::testing::HasSubstr("forward is malformed"));
}

}  // namespace
}  // namespace whittle::compiler

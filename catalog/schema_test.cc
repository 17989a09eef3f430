#include "catalog/schema.h"

#include <gtest/gtest.h>

namespace whittle::catalog {
namespace {

using Sets = std::vector<std::string>;

Schema Parse(std::string_view text) { return ParseSchema(text).value(); }

TEST(Schema, HasNamesTypesAndDefaults) {
  const Schema schema = Parse(
      "aten::f.g(Tensor self, int[2] size=[1, 2], *, str? mode=\"a, b\") -> "
      "(Tensor values, int)");
  EXPECT_EQ(schema.name_without_overload(), "aten::f");
  ASSERT_EQ(schema.arguments.size(), 3);
  EXPECT_EQ(schema.arguments[1].element_type(), "int");
  EXPECT_EQ(schema.arguments[1].default_value, "[1, 2]");
  EXPECT_FALSE(schema.arguments[1].keyword_only);
  EXPECT_TRUE(schema.arguments[2].keyword_only);
  EXPECT_EQ(schema.IndexOf("mode"), 2);
  EXPECT_EQ(schema.IndexOf("values"), std::nullopt);
  EXPECT_EQ(schema.results.size(), 2);
}

TEST(Schema, RefusesOtherText) {
  for (const char* text : {"", "f", "f(Tensor a)", "f(Tensor(a b) -> int"})
    EXPECT_FALSE(ParseSchema(text).ok()) << text;
}

TEST(Alias, HasEverySet) {
  const Schema schema = Parse("f(Tensor(a) x, Tensor(c) y) -> Tensor(b|a)");
  const Alias& result = schema.results[0].alias;
  EXPECT_EQ(result.sets, (Sets{"b", "a"}));
  EXPECT_TRUE(schema.arguments[0].alias.Overlaps(result));
  EXPECT_FALSE(schema.arguments[1].alias.Overlaps(result));
}

TEST(Alias, ComparesWholeNames) {
  const Schema schema = Parse("f(Tensor(a1) x) -> Tensor(a2)");
  EXPECT_FALSE(schema.arguments[0].alias.Overlaps(schema.results[0].alias));
}

TEST(Alias, HasTheSetsBehindTheArrow) {
  const Schema schema = Parse("f(Tensor(a! -> a|*) x) -> t(*)?");
  const Argument& argument = schema.arguments[0];
  EXPECT_EQ(argument.type, "Tensor");
  EXPECT_TRUE(argument.is_written());
  EXPECT_EQ(argument.alias.sets_after, (Sets{"a", "*"}));
  EXPECT_TRUE(schema.results[0].alias.is_wildcard());
}

TEST(Alias, TellsAContainerFromItsItems) {
  const Schema schema = Parse(
      "f(Tensor(a)[](b!) list, Dict(str, Tensor(c)) dict) -> Tensor(a)?[]");
  EXPECT_EQ(schema.arguments[0].type, "Tensor[]");
  EXPECT_EQ(schema.arguments[0].item_alias.sets, Sets{"a"});
  EXPECT_EQ(schema.arguments[0].alias.sets, Sets{"b"});
  EXPECT_EQ(schema.arguments[1].type, "Dict(str, Tensor)");
  EXPECT_EQ(schema.arguments[1].item_alias.sets, Sets{"c"});
  EXPECT_TRUE(schema.arguments[1].alias.empty());
  EXPECT_EQ(schema.results[0].item_alias.sets, Sets{"a"});
}

TEST(Schema, PrintsAsItWasWritten) {
  for (const char* text :
       {"f(Tensor(a -> *) self, *, int dim=0) -> Tensor(a)[]",
        "f(Dict(str, t)(a!) self, t(b -> *)? item) -> ((str, t)[])",
        "f(Tensor(a)[](b!) list, Dict(str, Tensor(c)) dict) -> Tensor(b|a)",
        "f((str, t)[] pairs, ...) -> ()"})
    EXPECT_EQ(Parse(text).ToString(), text);
}

}  // namespace
}  // namespace whittle::catalog

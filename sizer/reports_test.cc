// Tests everything that works on reports alone. tests/sizer has the analysis.

#include <cstdint>
#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "gtest/gtest.h"
#include "sizer/budget.h"
#include "sizer/diff.h"
#include "sizer/document.h"
#include "sizer/names/names.h"
#include "sizer/report.h"
#include "sizer/units.h"
#include "sizer/views.h"

namespace whittle::sizer {
namespace {

#define EXPECT_CONTAINS(text, part)                                         \
  EXPECT_PRED2(                                                             \
      [](const auto& a, const auto& b) { return absl::StrContains(a, b); }, \
      text, part)

v1::Report MakeReport(
    std::initializer_list<std::pair<std::string_view, int64_t>> symbols) {
  v1::Report report;
  report.set_format_version(1);
  report.set_name("app");
  report.set_platform("elf-x86_64");
  report.set_compiler("clang 21");
  v1::Section& text = *report.add_sections();
  text.set_name(".text");
  for (const auto& [name, bytes] : symbols) {
    v1::Symbol& symbol = *report.add_symbols();
    symbol.set_name(name);
    symbol.set_section(".text");
    symbol.set_file_bytes(bytes);
    text.set_file_bytes(text.file_bytes() + bytes);
  }
  report.set_stripped_bytes(text.file_bytes());
  report.set_unstripped_bytes(2 * text.file_bytes());
  return report;
}

void AddOperator(std::string_view name, int64_t exclusive, int64_t shared,
                 v1::Report& report) {
  v1::Cost& cost = *report.add_operators();
  cost.set_name(name);
  cost.set_exclusive_bytes(exclusive);
  cost.set_shared_bytes(shared);
}

bool Passes(const v1::Report& report, const absl::StatusOr<v1::Budget>& budget,
            const v1::Report* baseline = nullptr) {
  return CheckBudget(report, budget.value(), baseline).value().passed();
}

TEST(Units, ReadsSizesAsPeopleWriteThem) {
  for (const char* text : {"204800", "200KiB", " 200 kib ", "204,800 bytes",
                           "204_800", "204.8 kB", "200\u00A0KiB"}) {
    EXPECT_EQ(ParseBytes(text).value_or(-1), 204800) << text;
  }
  EXPECT_EQ(ParseBytes("1.5 MB").value_or(-1), 1'500'000);
  for (const char* text : {"", "KiB", "-1", "1,5 MB", "0,500 MB", "1.5", "200K",
                           "1e3", "5%", "99999999999 GiB"}) {
    EXPECT_FALSE(ParseBytes(text).ok()) << text;
  }
  EXPECT_EQ(ParsePercent("0.5 %").value_or(-1), 0.5);
  EXPECT_EQ(FormatDelta(-123456), "-123,456");
  EXPECT_EQ(FormatRounded((1 << 20) - 1), "1.0 MiB");
}

TEST(Names, LoseOnlyWhatCompilersAdd) {
  for (const char* name : {"f.isra.0", "f.constprop.2.cold", "f.llvm.8812",
                           "f.12", "f.lto_priv.0", "f (.part.3)"}) {
    EXPECT_EQ(StableName(name), "f");
  }
  EXPECT_EQ(StableName("g()::$_3::operator()()"),
            StableName("g()::$_4::operator()()"));
  for (const char* name :
       {"md5", "f<2>(int, ...)", "op.kTable", "[section .text.1]"}) {
    EXPECT_EQ(StableName(name), name);
  }
}

TEST(Names, AreMadePrintable) {
  EXPECT_EQ(Printable("größe \U0001F600"), "größe \U0001F600");
  EXPECT_EQ(Printable("\x1B[2J\n\xFF\xC0\x80"), R"(\x1b[2J\x0a\xff\xc0\x80)");
}

TEST(Report, Version1StaysReadable) {
  const auto report = ReadReport("sizer/testdata/report_v1.json");
  ASSERT_TRUE(report.ok()) << report.status();
  EXPECT_EQ(report->stripped_bytes(), 9560);
  EXPECT_EQ(report->operators(0).name(), "aten::tanh");
  int64_t sum = 0;
  for (const v1::Symbol& symbol : report->symbols()) sum += symbol.file_bytes();
  EXPECT_EQ(sum, report->unstripped_bytes());
}

TEST(Report, SurvivesJsonWithALineForEachSymbol) {
  const v1::Report report = MakeReport({{R"(a\",{[ "b": ]}\)", 1}, {"c", 2}});
  const std::string json = ToJson(report);
  EXPECT_EQ(ParseReport(json).value().SerializeAsString(),
            report.SerializeAsString());
  EXPECT_CONTAINS(json,
                  "\n    {\"name\": \"c\", \"section\": \".text\", "
                  "\"fileBytes\": \"2\"}\n");
}

TEST(Report, RefusesWhatItCannotRead) {
  const auto error = [](const char* json) {
    return std::string(ParseReport(json).status().message());
  };
  EXPECT_CONTAINS(error(R"({"formatVersion": 3})"), "upgrade");
  EXPECT_CONTAINS(error("{}"), "not a size report");
  EXPECT_CONTAINS(error("{\n<<<<<<< HEAD\n"), "merge conflict");
  EXPECT_CONTAINS(error(R"({"formatVersion": 1, "strippedBytes": -1})"),
                  "negative");
  EXPECT_EQ(error(R"({"formatVersion": 1, "addedLater": [1]})"), "");
}

TEST(Diff, IsSortedByChangeAndIgnoresSuffixes) {
  const v1::Diff diff = DiffReports(
      MakeReport({{"same.isra.0", 90}, {"gone", 30}, {"up", 10}, {"down", 50}}),
      MakeReport({{"same.isra.1", 90}, {"new", 40}, {"up", 15}, {"down", 5}}));
  std::vector<std::string> rows;
  for (const v1::Change& change : diff.symbols()) {
    rows.push_back(absl::StrCat(change.name(), " ", change.delta_bytes(), " ",
                                v1::Change::Kind_Name(change.kind())));
  }
  EXPECT_EQ(rows, (std::vector<std::string>{"down -45 SHRUNK", "new 40 ADDED",
                                            "gone -30 REMOVED", "up 5 GROWN"}));
  EXPECT_EQ(diff.stripped().delta_bytes(), -30);
}

TEST(Diff, AnOperatorDoesNotShrinkByGainingASharer) {
  v1::Report base = MakeReport({}), head = MakeReport({});
  AddOperator("aten::add", 900, 0, base);
  AddOperator("aten::add", 300, 600, head);
  AddOperator("aten::mul", 200, 600, head);
  const v1::Diff diff = DiffReports(base, head);
  ASSERT_EQ(diff.operators_size(), 1);
  EXPECT_EQ(diff.operators(0).name(), "aten::mul");
  EXPECT_EQ(diff.operators(0).delta_bytes(), 200);
}

TEST(Budget, HoldsUpToEachLimitAndNoFurther) {
  const v1::Report baseline = MakeReport({{"f", 1000}});
  const v1::Report report = MakeReport({{"f", 1020}});
  EXPECT_TRUE(Passes(report, ParseBudget("1020", "2040", "")));
  EXPECT_FALSE(Passes(report, ParseBudget("1019", "", "")));
  EXPECT_FALSE(Passes(report, ParseBudget("", "2039", "")));
  EXPECT_TRUE(Passes(report, ParseBudget("", "", "20"), &baseline));
  EXPECT_FALSE(Passes(report, ParseBudget("", "", "19"), &baseline));
  EXPECT_TRUE(Passes(report, ParseBudget("", "", "2%"), &baseline));
  EXPECT_FALSE(Passes(report, ParseBudget("", "", "1.9%"), &baseline));
  EXPECT_TRUE(Passes(baseline, ParseBudget("", "", "0"), &report));
}

TEST(Budget, LimitsTheRamOfFirmwareAlone) {
  v1::Report report = MakeReport({{"f", 1000}});
  const auto budget = ParseBudget("", "", "", "", "", "1KiB");
  EXPECT_CONTAINS(CheckBudget(report, *budget, nullptr)->violations(0),
                  "microcontroller");
  report.set_ram_bytes(1024);
  EXPECT_TRUE(Passes(report, budget));
  report.set_ram_bytes(1025);
  EXPECT_FALSE(Passes(report, budget));
}

TEST(Budget, RefusesAMissingOrForeignBaseline) {
  v1::Report report = MakeReport({{"f", 1000}});
  report.set_compilation_mode("opt");
  const v1::Budget budget = ParseBudget("", "", "100%").value();
  const auto error = [&](const v1::Report* baseline) {
    return std::string(
        CheckBudget(report, budget, baseline).status().message());
  };
  EXPECT_CONTAINS(error(nullptr), "no baseline");
  v1::Report baseline = report;
  baseline.set_compilation_mode("dbg");
  EXPECT_CONTAINS(error(&baseline), "another compilation mode");
  baseline.set_compiler("GCC 12");
  EXPECT_CONTAINS(error(&baseline), "'GCC 12'");
  baseline.set_platform("elf-aarch64");
  EXPECT_CONTAINS(error(&baseline), "'elf-aarch64'");
}

TEST(Views, AFailureStartsWithWhatGrew) {
  v1::Report baseline = MakeReport({{"Add", 1000}});
  v1::Report report = MakeReport({{"Add", 1000}, {"Tanh", 1200}});
  AddOperator("aten::add", 1000, 0, baseline);
  AddOperator("aten::add", 1000, 0, report);
  AddOperator("aten::tanh", 1200, 0, report);
  const auto result =
      CheckBudget(report, ParseBudget("", "", "0").value(), &baseline);
  const std::vector<std::string> lines =
      absl::StrSplit(RenderBudgetResult(result.value(), report), '\n');
  EXPECT_CONTAINS(lines[1], "grew by 1,200 bytes");
  EXPECT_EQ(lines[2], "Operators that grew: aten::tanh +1,200 bytes (added).");
  EXPECT_EQ(lines[3], "Symbols that grew: Tanh +1,200 bytes (added).");
}

TEST(Views, RowsBeyondTheLimitAreSummed) {
  const std::string text =
      RenderReport(MakeReport({{"a", 1}, {"b", 2}, {"c", 4}, {"d", 8}}),
                   {.limit = 1, .only = Dimension::kSymbol});
  EXPECT_CONTAINS(
      text,
      "8       0  d\n     7       0  [3 more]\n    15       0  [total]\n");
}

TEST(Views, NamesStayText) {
  v1::Report report = MakeReport({{"operator|`<b>\n\x1B[2J", 1}});
  report.set_name("<img> @team [x](y)");
  EXPECT_CONTAINS(RenderReport(report), R"(operator|`<b>\x0a\x1b[2J)");
  const std::string markdown =
      RenderReport(report, {.style = Style::kMarkdown});
  EXPECT_CONTAINS(markdown, R"(| `` operator\|`<b>\x0a\x1b[2J `` | 1 | 0 |)");
  EXPECT_CONTAINS(markdown, R"(### \<img\> @&#8203;team \[x\](y))");
}

TEST(Views, ANameInBracketsIsNotOneOfOurRows) {
  const v1::Report base = MakeReport({{"f", 1}});
  v1::Report head = MakeReport({{"f", 1}, {"g", 2}});
  head.mutable_symbols(1)->set_source("[zz](zz.html)");
  const ViewOptions markdown = {.style = Style::kMarkdown};
  EXPECT_CONTAINS(RenderDiff(DiffReports(base, head), markdown),
                  "| `[zz](zz.html)` | +2 |");
  EXPECT_CONTAINS(RenderReport(head, markdown), "| `[zz](zz.html)` | 2 |");
}

TEST(Names, OfUsersNeverBecomeOurRows) {
  EXPECT_EQ(UserRow("[padding]"), "\"[padding]\"");
  EXPECT_EQ(UserRow("[1,000 more]"), "\"[1,000 more]\"");
  EXPECT_EQ(UserRow("[paddings]"), "[paddings]");
  EXPECT_EQ(StableName("[padding].1"), StableName(UserRow("[padding]")));
  EXPECT_EQ(StableName("[padding]"), "[padding]");
}

TEST(Markdown, HasNoListLinkOrBrokenSpanFromText) {
  const auto line = [](std::string_view text) {
    Document document(/*markdown=*/true, 0);
    document.AddLine(text);
    return document.Take();
  };
  EXPECT_EQ(line("- a-b"), "\\- a-b\n");
  EXPECT_EQ(line("12. of 1.5"), "12\\. of 1.5\n");
  EXPECT_EQ(line("www.a http://b //c:d"), "www\\.a http\\://b //c:d\n");
  const std::string ticks(100, '`');
  EXPECT_CONTAINS(
      RenderReport(MakeReport({{ticks, 1}}), {.style = Style::kMarkdown}),
      "| ` " + ticks + " ` |");
}

}  // namespace
}  // namespace whittle::sizer

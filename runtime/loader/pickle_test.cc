#include "runtime/loader/pickle.h"

#include <string_view>

#include "gtest/gtest.h"

namespace whittle::loader {
namespace {

using namespace std::string_view_literals;
using core::Kind;
using core::Value;

// pickle.dumps((None, True, 255, -2, -2**40, 0.5, "é", [1, 2], {"k": 3}), 2)
constexpr std::string_view kPlain =
    "\x80\x02(N\x88K\xffJ\xfe\xff\xff\xff\x8a\x06\0\0\0\0\0\xff"
    "G?\xe0\0\0\0\0\0\0X\x02\0\0\0\xc3\xa9q\0]q\x01(K\x01K\x02"
    "e}q\x02X\x01\0\0\0kq\x03K\x03stq\x04."sv;

struct Unpickled {
  explicit Unpickled(std::string_view pickle) {
    context.status.BeginStage(ErrorCode::kInvalidFile);
    value = Unpickle({pickle.data(), static_cast<int64_t>(pickle.size())},
                     {&no_records, nullptr, "data/", &objects}, context);
  }
  ErrorCode code() const { return context.status.code(); }

  ZipArchive no_records;
  core::RunContext context;
  core::Vector<core::PendingState> objects;
  Value value;
};

TEST(Pickle, ReadsPlainValues) {
  const Value value = Unpickled(kPlain).value;
  ASSERT_EQ(value.size(), 9);
  EXPECT_TRUE(value[0].is_none());
  EXPECT_TRUE(value[1].is(Kind::kBool) && value[1].flag());
  EXPECT_EQ(value[2].integer(), 255);
  EXPECT_EQ(value[3].integer(), -2);
  EXPECT_EQ(value[4].integer(), -(int64_t{1} << 40));
  EXPECT_EQ(value[5].real(), 0.5);
  EXPECT_STREQ(value[6].text(), "é");
  EXPECT_TRUE(value[7].is(Kind::kList));
  EXPECT_EQ(value[7][1].integer(), 2);
  EXPECT_TRUE(value[8].is(Kind::kDict));
  EXPECT_STREQ(value[8][0].text(), "k");
  EXPECT_EQ(value[8][1].integer(), 3);
}

TEST(Pickle, WhatIsMemoisedIsShared) {
  const Value pair = Unpickled("]q\0h\0\x86."sv).value;
  ASSERT_TRUE(pair[0].is(Kind::kList));
  EXPECT_EQ(pair[0].cell(), pair[1].cell());
}

TEST(Pickle, AnObjectIsHandedBackWithItsState) {
  const Unpickled read(
      "c__torch__\nNet\n)\x81K\x07"
      "b."sv);
  ASSERT_EQ(read.objects.size(), 1);
  EXPECT_STREQ(read.value.sequence()->type.text(), "__torch__.Net");
  EXPECT_EQ(read.objects[0].object.cell(), read.value.cell());
  EXPECT_EQ(read.objects[0].state.integer(), 7);
}

TEST(Pickle, AnUnknownFunctionIsToldFromOneThatWasPruned) {
  EXPECT_EQ(Unpickled("cbuiltins\nbytearray\n)R."sv).code(),
            ErrorCode::kUnsupported);
  EXPECT_EQ(Unpickled("ctorch._utils\n_rebuild_qtensor\n)R."sv).code(),
            ErrorCode::kNotInRuntime);
}

TEST(Pickle, RefusesDamage) {
  for (size_t size = 0; size < kPlain.size(); ++size)
    EXPECT_EQ(Unpickled(kPlain.substr(0, size)).code(), ErrorCode::kInvalidFile)
        << size;
  for (const std::string_view pickle :
       {"."sv, "h\0."sv, "Nq\x05."sv, "Nt."sv, "N\x86."sv, "NNa."sv, "}(Nu."sv,
        "NNb."sv, "X\xff\xff\xff\xff."sv, "?."sv})
    EXPECT_EQ(Unpickled(pickle).code(), ErrorCode::kInvalidFile) << pickle;
}

}  // namespace
}  // namespace whittle::loader

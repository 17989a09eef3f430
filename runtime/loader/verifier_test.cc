#include "runtime/loader/verifier.h"

#include <initializer_list>

#include "gtest/gtest.h"

namespace whittle::loader {
namespace {

using enum core::Opcode;

constexpr int kRefused = -1;

// For a function of `self` alone, with one register and no constants.
int StackSizeOf(std::initializer_list<core::Instruction> code) {
  core::Function function;
  function.register_count = 1;
  EXPECT_NE(function.parameters.Extend(), nullptr);
  for (const core::Instruction& instruction : code)
    EXPECT_TRUE(function.code.Append(instruction));
  core::Status status;
  return Verify(function, status) ? function.stack_size : kRefused;
}

TEST(Verifier, FindsTheDeepestStack) {
  EXPECT_EQ(StackSizeOf({{kReturn}}), 1);
  EXPECT_EQ(StackSizeOf({{kStore, 1, 1},
                         {kLoad, 1},
                         {kLoad, 1},
                         {kMove, 1},
                         {kMakeTuple, 0, 3},
                         {kReturn}}),
            3);
}

TEST(Verifier, NoPathLeavesTheCode) {
  EXPECT_EQ(StackSizeOf({}), kRefused);
  EXPECT_EQ(StackSizeOf({{kNot}}), kRefused);
  EXPECT_EQ(StackSizeOf({{kJump, 1}, {kReturn}}), 1);
  EXPECT_EQ(StackSizeOf({{kJump, 2}, {kReturn}}), kRefused);
  EXPECT_EQ(StackSizeOf({{kJump, -1}, {kReturn}}), kRefused);
}

TEST(Verifier, RegistersAndConstantsExist) {
  EXPECT_EQ(StackSizeOf({{kLoad, 0}, {kReturn}}), kRefused);
  EXPECT_EQ(StackSizeOf({{kLoad, 2}, {kReturn}}), kRefused);
  EXPECT_EQ(StackSizeOf({{kLoad, 1}, {kLoad, 1}, {kStore, 1, 2}, {kReturn}}),
            kRefused);
  EXPECT_EQ(StackSizeOf({{kLoadConstant, 0}, {kReturn}}), kRefused);
}

TEST(Verifier, TheStackNeverUnderflows) {
  EXPECT_EQ(StackSizeOf({{kDrop}, {kReturn}}), kRefused);
  EXPECT_EQ(StackSizeOf({{kMakeTuple, 0, 2}, {kReturn}}), kRefused);
  EXPECT_EQ(StackSizeOf({{kMakeTuple, 0, -1}, {kReturn}}), kRefused);
}

TEST(Verifier, PathsMeetAtOneDepth) {
  EXPECT_EQ(StackSizeOf({{kLoad, 1}, {kJumpIfFalse, 2}, {kNot}, {kReturn}}), 2);
  EXPECT_EQ(StackSizeOf({{kLoad, 1}, {kJumpIfFalse, 2}, {kLoad, 1}, {kReturn}}),
            kRefused);
  EXPECT_EQ(StackSizeOf({{kLoad, 1}, {kJump, -1}}), kRefused);
}

TEST(Verifier, WhatFollowsARaiseIsNotLookedAt) {
  EXPECT_EQ(StackSizeOf({{kRaise, 0, 1}, {kLoad, 99}}), 1);
}

}  // namespace
}  // namespace whittle::loader

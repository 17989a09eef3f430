// A compiled-model file belongs to the code with its token. So today's code for
// the same model must either compute PyTorch's answer from a release's file, or
// say that the file is another build's.

#include <cstring>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/released/net.h"
#include "util/files.h"

namespace {

std::string Stored(const std::string& name) {
  return whittle::util::ReadFile("tests/released/0.1.0/" + name).value();
}

// The elements end a .npy file.
std::vector<float> Elements(const std::string& name, size_t count) {
  const std::string file = Stored(name);
  std::vector<float> elements(count);
  const size_t bytes = count * sizeof(float);
  std::memcpy(elements.data(), file.data() + file.size() - bytes, bytes);
  return elements;
}

TEST(CompiledModelFile, GivesTheAnswerOrIsRefusedByItsToken) {
  const std::string file = Stored("net.compiled.bin");
  const char* const refusal =
      tests_released_net_check(file.data(), file.size());
  if (file.find(TESTS_RELEASED_NET_ID) == std::string::npos) {
    EXPECT_THAT(refusal, testing::HasSubstr("token"));
    return;
  }
  ASSERT_STREQ(refusal, nullptr);
  const std::vector<float> input = Elements("input.npy", size_t{3} * 6 * 6);
  std::vector<float> output(16);
  std::vector<char> arena(TESTS_RELEASED_NET_ARENA_BYTES);
  ASSERT_STREQ(tests_released_net_run(file.data(), input.data(), output.data(),
                                      arena.data()),
               nullptr);
  EXPECT_THAT(output,
              testing::Pointwise(testing::FloatNear(1e-5F),
                                 Elements("answer.npy", output.size())));
}

}  // namespace

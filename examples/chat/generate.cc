// Answers each prompt in turn, taking the likeliest token at each step. It
// prints the text as it comes, and then its tokens. A prompt is a file of token
// numbers.
//
//   generate MODEL PROMPT...

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <fstream>
#include <numeric>
#include <sstream>
#include <string>
#include <vector>

#include "examples/chat/rt.h"

namespace {

using whittle::Value;

constexpr int64_t kEndOfTurn = 2;
constexpr int64_t kLength = 512;  // That of the cache.

bool Fail(const std::string& message) {
  std::fprintf(stderr, "%s\n", message.c_str());
  return false;
}

// Each line has the bytes of a token, in hexadecimal.
std::vector<std::string> ReadVocabulary(const Value& file) {
  std::istringstream lines(std::string(
      static_cast<const char*>(file.raw_data()), file.element_count()));
  std::vector<std::string> vocabulary;
  for (std::string line; std::getline(lines, line);) {
    vocabulary.emplace_back();
    for (size_t i = 0; i < line.size(); i += 2)
      vocabulary.back() +=
          static_cast<char>(std::stoi(line.substr(i, 2), nullptr, 16));
  }
  return vocabulary;
}

bool ReadPrompt(const std::string& path, std::vector<int64_t>& tokens) {
  std::ifstream file(path);
  for (int64_t token = 0; tokens.size() < kLength && file >> token;)
    tokens.push_back(token);
  if (tokens.size() == kLength)
    return Fail(path + " leaves no room in the cache; shorten it");
  return (file.eof() && !tokens.empty()) ||
         Fail(path + " cannot be read, or holds no token numbers");
}

bool Answer(whittle::Model& model, const std::vector<int64_t>& prompt,
            const std::vector<std::string>& vocabulary) {
  auto length = static_cast<int64_t>(prompt.size());
  std::vector<int64_t> positions(length);
  std::iota(positions.begin(), positions.end(), 0);
  auto scores = model.Forward({Value::Tensor(prompt.data(), {1, length}),
                               Value::Tensor(positions.data(), {length})});
  // These are filled again for each token, so that a step allocates nothing.
  Value token = Value::Tensor(prompt.data(), {1, 1});
  Value position = Value::Tensor(positions.data(), {1});
  std::string numbers;
  for (; scores.ok() && length < kLength; ++length) {
    const float* const first = scores->data<float>();
    const int64_t next =
        std::max_element(first, first + scores->element_count()) - first;
    numbers += " " + std::to_string(next);
    if (next == kEndOfTurn) break;
    std::fputs(vocabulary.at(next).c_str(), stdout);
    std::fflush(stdout);
    *token.mutable_data<int64_t>() = next;
    *position.mutable_data<int64_t>() = length;
    scores = model.Forward({token, position});
  }
  if (!scores.ok()) return Fail(scores.error());
  std::printf("\ntokens:%s\n", numbers.c_str());
  return true;
}

bool Run(int argc, char** argv) {
  if (argc < 3) return Fail("usage: generate MODEL PROMPT...");
  auto model =
      whittle::Model::Load(whittle::runtimes::examples_chat_rt(), argv[1]);
  if (!model.ok()) return Fail(model.error());
  auto file = model->ExtraFile("vocabulary.txt");
  if (!file.ok()) return Fail(file.error());
  const std::vector<std::string> vocabulary = ReadVocabulary(*file);
  for (int i = 2; i < argc; ++i) {
    std::vector<int64_t> prompt;
    if (!ReadPrompt(argv[i], prompt) || !Answer(*model, prompt, vocabulary))
      return false;
    const auto reset = model->Reset();
    if (!reset.ok()) return Fail(reset.error());
  }
  return true;
}

}  // namespace

int main(int argc, char** argv) { return Run(argc, argv) ? 0 : 1; }

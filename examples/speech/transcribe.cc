// Prints what is said in each recording of English, and then its tokens. A
// recording is up to 30 seconds of raw 16-bit samples, mono, at 16 kHz.
//
//   transcribe MODEL RECORDING...

#include <cstdint>
#include <cstdio>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

#include "examples/speech/rt.h"

namespace {

using whittle::Value;

// The start, English, transcription, and no timestamps.
constexpr int64_t kPrompt[] = {50258, 50259, 50359, 50363};
constexpr int64_t kPromptLength = 4;
constexpr int64_t kEndOfText = 50257;
constexpr int64_t kMaxTokens = 448;
constexpr size_t kMaxSamples = size_t{30} * 16000;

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

bool Listen(whittle::Model& model, const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string start(4, '\0');
  if (file.read(&start[0], 4) && start == "RIFF")
    return Fail(path + " is a WAV file; convert it to raw samples");
  file.seekg(0);
  std::vector<float> samples;
  for (int16_t sample = 0;
       samples.size() <= kMaxSamples &&
       file.read(reinterpret_cast<char*>(&sample), sizeof(sample));)
    samples.push_back(static_cast<float>(sample) / 32768);
  if (samples.empty()) return Fail(path + " cannot be read, or is empty");
  if (samples.size() > kMaxSamples)
    return Fail(path + " is longer than 30 seconds; split it");
  auto states = model.Run(
      "encode",
      {Value::Tensor(samples.data(), {static_cast<int64_t>(samples.size())})});
  return states.ok() || Fail(states.error());
}

bool PrintTranscript(whittle::Model& model,
                     const std::vector<std::string>& vocabulary) {
  std::string text;
  std::string tokens;
  int64_t token = 0;
  for (int64_t position = 0; position + 1 < kMaxTokens; ++position) {
    if (position < kPromptLength) token = kPrompt[position];
    auto next = model.Run(
        "decode", {Value::Tensor(&token, {1}), Value::Tensor(&position, {1})});
    if (!next.ok()) return Fail(next.error());
    token = *next->data<int64_t>();
    if (position + 1 < kPromptLength) continue;
    if (token == kEndOfText) break;
    if (static_cast<size_t>(token) < vocabulary.size())
      text += vocabulary[token];
    tokens += " " + std::to_string(token);
  }
  std::printf("text:%s\ntokens:%s\n", text.c_str(), tokens.c_str());
  return true;
}

bool Run(int argc, char** argv) {
  if (argc < 3) return Fail("usage: transcribe MODEL RECORDING...");
  auto model =
      whittle::Model::Load(whittle::runtimes::examples_speech_rt(), argv[1]);
  if (!model.ok()) return Fail(model.error());
  auto file = model->ExtraFile("vocabulary.txt");
  if (!file.ok()) return Fail(file.error());
  const std::vector<std::string> vocabulary = ReadVocabulary(*file);
  for (int i = 2; i < argc; ++i) {
    if (!Listen(*model, argv[i]) || !PrintTranscript(*model, vocabulary))
      return false;
  }
  return true;
}

}  // namespace

int main(int argc, char** argv) { return Run(argc, argv) ? 0 : 1; }

// Prints the embedding of each sentence, as a line of numbers. The dot product
// of two lines is the similarity of their sentences.
//
//   embed MODEL SENTENCE...

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <cstdio>
#include <sstream>
#include <string>
#include <unordered_map>
#include <vector>

#include "examples/embeddings/rt.h"

namespace {

using Vocabulary = std::unordered_map<std::string, int64_t>;

constexpr size_t kMaxTokens = 256;
constexpr size_t kMaxWordLength = 100;

int Fail(const char* message) {
  std::fprintf(stderr, "%s\n", message);
  return 1;
}

Vocabulary ReadVocabulary(const whittle::Value& file) {
  std::istringstream lines(std::string(
      static_cast<const char*>(file.raw_data()), file.element_count()));
  Vocabulary vocabulary;
  int64_t token = 0;
  for (std::string piece; std::getline(lines, piece);)
    vocabulary[piece] = token++;
  return vocabulary;
}

// WordPiece takes the longest known piece each time.
std::vector<int64_t> Pieces(const std::string& word,
                            const Vocabulary& vocabulary) {
  if (word.size() > kMaxWordLength) return {vocabulary.at("[UNK]")};
  std::vector<int64_t> tokens;
  for (size_t start = 0, length = 0; start < word.size(); start += length) {
    auto piece = vocabulary.end();
    for (length = word.size() - start; length > 0; --length) {
      piece =
          vocabulary.find((start > 0 ? "##" : "") + word.substr(start, length));
      if (piece != vocabulary.end()) break;
    }
    if (length == 0) return {vocabulary.at("[UNK]")};
    tokens.push_back(piece->second);
  }
  return tokens;
}

std::vector<int64_t> Tokenize(const std::string& sentence,
                              const Vocabulary& vocabulary) {
  std::stringstream words;
  for (const char c : sentence) {
    if (std::ispunct(c)) {
      words << ' ' << c << ' ';
    } else {
      words << static_cast<char>(std::tolower(c));
    }
  }
  std::vector<int64_t> tokens = {vocabulary.at("[CLS]")};
  for (std::string word; words >> word;) {
    for (const int64_t token : Pieces(word, vocabulary))
      tokens.push_back(token);
  }
  tokens.resize(std::min(tokens.size(), kMaxTokens - 1));
  tokens.push_back(vocabulary.at("[SEP]"));
  return tokens;
}

bool IsPlainText(const std::string& text) {
  return std::all_of(text.begin(), text.end(), [](unsigned char c) {
    return std::isprint(c) || c == '\t' || c == '\n' || c == '\r';
  });
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 3) return Fail("usage: embed MODEL SENTENCE...");
  auto model = whittle::Model::Load(whittle::runtimes::examples_embeddings_rt(),
                                    argv[1]);
  if (!model.ok()) return Fail(model.error());
  auto file = model->ExtraFile("vocabulary.txt");
  if (!file.ok()) return Fail(file.error());
  const Vocabulary vocabulary = ReadVocabulary(*file);

  for (int i = 2; i < argc; ++i) {
    if (!IsPlainText(argv[i]))
      return Fail("this example's tokenizer takes only ASCII text");
    const std::vector<int64_t> tokens = Tokenize(argv[i], vocabulary);
    auto embedding = model->Forward({whittle::Value::Tensor(
        tokens.data(), {static_cast<int64_t>(tokens.size())})});
    if (!embedding.ok()) return Fail(embedding.error());
    for (int64_t j = 0; j < embedding->element_count(); ++j)
      std::printf("%.7g ", embedding->data<float>()[j]);
    std::puts("");
  }
}

// Whittle's side of compare.py, which llama.py mirrors.
//
//   driver MODEL THREADS
//
// Each line of the input is a word and then tokens. "time" prints the seconds
// for a prompt of the first 64, and for each later token. "score" prints the
// mean negative log-likelihood of all but the first.

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <iterator>
#include <numeric>
#include <sstream>
#include <string>
#include <vector>

#include "benchmarks/language/rt.h"
#include "runtime/threads.h"

namespace {

using Clock = std::chrono::steady_clock;
using Tokens = std::vector<int64_t>;
using whittle::Value;

constexpr int64_t kPromptLength = 64;

template <typename T>
T& OrExit(whittle::Result<T>& result) {
  if (result.ok()) return *result;
  std::cerr << result.error() << "\n";
  std::exit(1);
}

Value Feed(whittle::Context& context, const Tokens& tokens, int64_t first,
           int64_t count) {
  Tokens positions(count);
  std::iota(positions.begin(), positions.end(), first);
  auto scores = context.Forward({Value::Tensor(&tokens[first], {1, count}),
                                 Value::Tensor(positions.data(), {count})});
  return OrExit(scores);
}

void Time(whittle::Context& context, const Tokens& tokens) {
  const auto count = static_cast<int64_t>(tokens.size());
  const Clock::time_point start = Clock::now();
  Feed(context, tokens, 0, kPromptLength);
  const Clock::time_point prompted = Clock::now();
  for (int64_t i = kPromptLength; i < count; ++i) Feed(context, tokens, i, 1);
  using Seconds = std::chrono::duration<double>;
  std::cout
      << Seconds(prompted - start).count() << " "
      << Seconds((Clock::now() - prompted) / (count - kPromptLength)).count()
      << std::endl;  // NOLINT(performance-avoid-endl)
}

void Score(whittle::Context& context, const Tokens& tokens) {
  const auto count = static_cast<int64_t>(tokens.size()) - 1;
  double sum = 0;
  for (int64_t i = 0; i < count; ++i) {
    const Value result = Feed(context, tokens, i, 1);
    const float* const first = result.data<float>();
    const float* const last = first + result.element_count();
    const float peak = *std::max_element(first, last);
    double total = 0;
    for (const float* score = first; score != last; ++score)
      total += std::exp(*score - peak);
    sum += std::log(total) + peak - first[tokens[i + 1]];
  }
  std::cout << sum / static_cast<double>(count)
            << std::endl;  // NOLINT(performance-avoid-endl)
}

}  // namespace

int main(int argc, char** argv) {
  // The system's libstdc++ may be older than the compiler's, which counts on
  // the library to construct std::cin.
  const std::ios_base::Init streams;
  if (argc != 3) return 2;
  auto model = whittle::Model::Load(whittle::runtimes::benchmarks_language_rt(),
                                    argv[1]);
  whittle::Threads threads(std::stoi(argv[2]));
  whittle::ContextOptions options;
  options.threads = &threads;
  auto context = OrExit(model).NewContext(options);
  for (std::string line; std::getline(std::cin, line);) {
    std::istringstream words(line);
    std::string command;
    words >> command;
    const Tokens tokens(std::istream_iterator<int64_t>{words}, {});
    (command == "time" ? Time : Score)(OrExit(context), tokens);
  }
}

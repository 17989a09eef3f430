#include "runtime/kernels/tensor/random.h"

#include <atomic>
#include <cmath>
#include <numbers>

#include "runtime/kernels/support/loops.h"

namespace whittle::kernels {
namespace {

constinit std::atomic<size_t> numbers_drawn{0};

// SplitMix64, which hashes a counter, so a call can reserve its own stretch of
// the sequence.
class Draws {
 public:
  explicit Draws(int64_t count)
      : position_(numbers_drawn.fetch_add(count, std::memory_order_relaxed)) {}

  [[gnu::noinline]] uint64_t Bits() {
    uint64_t mixed = ++position_ * 0x9E3779B97F4A7C15;
    mixed = (mixed ^ mixed >> 30) * 0xBF58476D1CE4E5B9;
    mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EB;
    return mixed ^ mixed >> 31;
  }

  // In [0, 1).
  double Unit(int64_t bits = 53) {
    return static_cast<double>(static_cast<int64_t>(Bits() >> (64 - bits))) /
           static_cast<double>(int64_t{1} << bits);
  }

 private:
  uint64_t position_;
};

template <typename T>
void Uniform(const RandomParams& params, Buffers buffers) {
  Draws draws(params.count);
  for (int64_t i = 0; i < params.count; ++i) {
    buffers.at<T>(0)[i] =
        static_cast<T>(params.shift + params.scale * draws.Unit(params.bits));
  }
}

// The Box-Muller transform.
template <typename T>
void Normal(const RandomParams& params, Buffers buffers) {
  Draws draws(2 * params.count);
  for (int64_t i = 0; i < params.count; ++i) {
    const double radius = std::sqrt(-2 * std::log(1 - draws.Unit()));
    const double sample =
        radius * std::cos(2 * std::numbers::pi * draws.Unit());
    buffers.at<T>(0)[i] = static_cast<T>(params.shift + params.scale * sample);
  }
}

void Integers(const RandomIntegerParams& params, Buffers buffers) {
  Draws draws(params.count);
  for (int64_t i = 0; i < params.count; ++i) {
    buffers.at<int64_t>(0)[i] =
        params.low + static_cast<int64_t>(draws.Bits() % params.range);
  }
}

void Permutation(const RandomIntegerParams& params, Buffers buffers) {
  auto* const out = buffers.at<int64_t>(0);
  Draws draws(params.count);
  for (int64_t i = 0; i < params.count; ++i) {
    const auto other = static_cast<int64_t>(draws.Bits() % (i + 1));
    if (other != i) out[i] = out[other];
    out[other] = i;
  }
}

bool Bernoulli(const int64_t& count, Buffers buffers) {
  auto* const values = buffers.at<double>(0);
  Draws draws(count);
  for (int64_t i = 0; i < count; ++i) {
    if (!(values[i] >= 0 && values[i] <= 1)) return false;
    values[i] = draws.Unit() < values[i] ? 1 : 0;
  }
  return true;
}

// Walks down a tree of sums: node n has children 2n and 2n + 1, and the weights
// are the leaves from `classes` on. Returns a leaf whose weight is positive.
int64_t PickLeaf(const double* tree, int64_t classes, double unit) {
  double target = unit * tree[1];
  int64_t node = 1;
  while (node < classes) {
    node *= 2;
    if (target >= tree[node] && tree[node + 1] > 0) target -= tree[node++];
  }
  return node;
}

bool Multinomial(const MultinomialParams& params, Buffers buffers) {
  auto* out = buffers.at<int64_t>(0);
  auto* const tree = buffers.at<double>(1);
  const auto* weights = buffers.at<const double>(2);
  const int64_t classes = params.classes;
  Draws draws(params.rows * params.samples);
  for (int64_t row = 0; row < params.rows; ++row, weights += classes) {
    WHITTLE_SCALAR_LOOP
    for (int64_t node = 2 * classes - 1; node > 0; --node) {
      tree[node] = node >= classes ? weights[node - classes]
                                   : tree[2 * node] + tree[2 * node + 1];
      if (!(tree[node] >= 0) || std::isinf(tree[node])) return false;
    }
    for (int64_t sample = 0; sample < params.samples; ++sample) {
      if (tree[1] == 0) return false;
      int64_t node = PickLeaf(tree, classes, draws.Unit());
      *out++ = node - classes;
      if (params.replaces != 0) continue;
      tree[node] = 0;
      while ((node /= 2) > 0) tree[node] = tree[2 * node] + tree[2 * node + 1];
    }
  }
  return true;
}

}  // namespace

void SeekRandomSequence(uint64_t position) { numbers_drawn = position; }

WHITTLE_KERNEL(random_uniform, WHITTLE_FLOATS, Uniform<T>)
WHITTLE_KERNEL(random_normal, WHITTLE_FLOATS, Normal<T>)
WHITTLE_KERNEL(random_integers, WHITTLE_UNTYPED, Integers)
WHITTLE_KERNEL(random_permutation, WHITTLE_UNTYPED, Permutation)
WHITTLE_KERNEL(random_bernoulli, WHITTLE_UNTYPED, Bernoulli)
WHITTLE_KERNEL(random_multinomial, WHITTLE_UNTYPED, Multinomial)

}  // namespace whittle::kernels

// A length whose only prime factors are 2, 3 and 5 takes Stockham's algorithm.
// Any other becomes a convolution of such a length, by Bluestein's.
//
// Several signals are transformed at once, each in a lane of the same arrays,
// so that the innermost loops are long enough to vectorise. Lanes never mix.

#include "runtime/kernels/signal/fft.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numbers>
#include <utility>

#include "runtime/kernels/support/loops.h"
#include "runtime/kernels/support/parallel.h"

namespace whittle::kernels {
namespace {

constexpr int64_t kMostLanes = 8;
// Longer signals get fewer lanes, to keep the arrays in the cache.
constexpr int64_t kMostElementsInLanes = 1 << 14;

// The least product of 2s, 3s and 5s that is at least `least`.
[[gnu::noinline]] int64_t SmoothLength(int64_t least) {
  int64_t best = 2 * least;
  for (int64_t fives = 1; fives < best; fives *= 5) {
    for (int64_t odd = fives; odd < best; odd *= 3) {
      int64_t length = odd;
      while (length < least) length *= 2;
      best = std::min(best, length);
    }
  }
  return best;
}

struct Extents {
  [[gnu::noinline]] explicit Extents(const FftParams& params)
      : length(params.length),
        padded(SmoothLength(length) == length ? length
                                              : SmoothLength(2 * length - 1)) {
    WHITTLE_SCALAR_LOOP
    for (int dim = 0; dim < params.rank; ++dim) signals *= params.sizes[dim];
    lanes = std::max<int64_t>(
        std::min({signals, kMostLanes, kMostElementsInLanes / padded}), 1);
    groups = (signals + lanes - 1) / lanes;
    threads = groups > 1 ? params.threads : 1;
  }

  bool convolves() const { return padded != length; }
  // The scratch has the tables, and then two arrays for each thread.
  int64_t table_size() const {
    return convolves() ? 4 * padded + 2 * length : 2 * padded;
  }
  int64_t thread_size() const { return 4 * padded * lanes; }

  int64_t length;
  int64_t padded;  // The length that Stockham's algorithm runs at.
  int64_t signals = 1;
  int64_t lanes;
  int64_t groups;
  int64_t threads;
};

// Complex numbers, with their parts in separate arrays.
template <typename T>
struct Split {
  static Split At(T* memory, int64_t count) { return {memory, memory + count}; }

  T* re;
  T* im;
};

// exp(-2 pi i * numerator / denominator), which is exact at the quarter turns.
[[gnu::noinline]] std::pair<double, double> Root(int64_t numerator,
                                                 int64_t denominator) {
  const double angle = std::numbers::pi / 2 *
                       static_cast<double>(4 * numerator % denominator) /
                       static_cast<double>(denominator);
  std::pair root = {std::cos(angle), -std::sin(angle)};
  WHITTLE_SCALAR_LOOP
  for (int64_t quarters = 4 * numerator / denominator; quarters > 0; --quarters)
    root = {root.second, -root.first};
  return root;
}

// The transform of kRadix numbers, in place.
template <typename T, int kRadix>
[[gnu::always_inline]] inline void Butterfly(T (&re)[kRadix], T (&im)[kRadix]) {
  const auto sum_and_difference = [&](int a, int b) {
    re[a] += std::exchange(re[b], re[a] - re[b]);
    im[a] += std::exchange(im[b], im[a] - im[b]);
  };
  // Sets two outputs to x - iy and x + iy.
  const auto mirror = [&](int a, int b, T x_re, T x_im, T y_re, T y_im) {
    re[a] = x_re + y_im;
    im[a] = x_im - y_re;
    re[b] = x_re - y_im;
    im[b] = x_im + y_re;
  };
  if constexpr (kRadix == 2) {
    sum_and_difference(0, 1);
  } else if constexpr (kRadix == 3) {
    constexpr T kSine = std::numbers::sqrt3_v<T> / 2;
    sum_and_difference(1, 2);
    const T x_re = re[0] - re[1] / 2;
    const T x_im = im[0] - im[1] / 2;
    re[0] += re[1];
    im[0] += im[1];
    mirror(1, 2, x_re, x_im, kSine * re[2], kSine * im[2]);
  } else if constexpr (kRadix == 4) {
    sum_and_difference(0, 2);
    sum_and_difference(1, 3);
    sum_and_difference(0, 1);
    const T x_re = std::exchange(re[2], re[1]);
    const T x_im = std::exchange(im[2], im[1]);
    mirror(1, 3, x_re, x_im, re[3], im[3]);
  } else {
    // The cosines of one and two fifths of a turn are -1/4 +- kSpread.
    constexpr T kSpread = 0.55901699437494742410;
    constexpr T kSine1 = 0.95105651629515357212;
    constexpr T kSine2 = 0.58778525229247312917;
    sum_and_difference(1, 4);
    sum_and_difference(2, 3);
    sum_and_difference(1, 2);
    const T x_re = re[0] - re[1] / 4;
    const T x_im = im[0] - im[1] / 4;
    const T d_re = kSpread * re[2];
    const T d_im = kSpread * im[2];
    const T y_re = kSine2 * re[4] - kSine1 * re[3];
    const T y_im = kSine2 * im[4] - kSine1 * im[3];
    re[0] += re[1];
    im[0] += im[1];
    mirror(1, 4, x_re + d_re, x_im + d_im, kSine1 * re[4] + kSine2 * re[3],
           kSine1 * im[4] + kSine2 * im[3]);
    mirror(2, 3, x_re - d_re, x_im - d_im, y_re, y_im);
  }
}

// Splits each of `width` interleaved transforms into kRadix of length `rest`.
template <typename T, int kRadix>
[[gnu::noinline]] void Pass(Split<T> from, Split<T> to, Split<T> roots,
                            int64_t root_step, int64_t rest, int64_t width) {
  for (int64_t p = 0; p < rest; ++p) {
    T root_re[kRadix];
    T root_im[kRadix];
    for (int k = 1; k < kRadix; ++k) {
      root_re[k] = roots.re[p * k * root_step];
      root_im[k] = roots.im[p * k * root_step];
    }
    WHITTLE_VECTOR_LOOP
    for (int64_t q = 0; q < width; ++q) {
      T re[kRadix];
      T im[kRadix];
#pragma GCC unroll 5
      for (int k = 0; k < kRadix; ++k) {
        re[k] = from.re[q + width * (p + k * rest)];
        im[k] = from.im[q + width * (p + k * rest)];
      }
      Butterfly<T, kRadix>(re, im);
      const int64_t first = q + width * kRadix * p;
      to.re[first] = re[0];
      to.im[first] = im[0];
#pragma GCC unroll 5
      for (int k = 1; k < kRadix; ++k) {
        to.re[first + width * k] = re[k] * root_re[k] - im[k] * root_im[k];
        to.im[first + width * k] = re[k] * root_im[k] + im[k] * root_re[k];
      }
    }
  }
}

// Multiplies the first `count` elements of each lane by the factors. With a
// `sign` of -1, the products are conjugated.
template <typename T>
[[gnu::noinline]] void Weigh(Split<T> data, Split<T> factors, int64_t count,
                             int64_t lanes, T sign) {
  for (int64_t k = 0, i = 0; k < count; ++k) {
    WHITTLE_SCALAR_LOOP
    for (int64_t lane = 0; lane < lanes; ++lane, ++i) {
      const T re = data.re[i];
      const T im = data.im[i];
      data.re[i] = re * factors.re[k] - im * factors.im[k];
      data.im[i] = sign * (re * factors.im[k] + im * factors.re[k]);
    }
  }
}

// Where a signal of the batch starts.
[[gnu::noinline]] int64_t StartOf(const FftParams& params,
                                  const FftParams::Signals& signals,
                                  int64_t index) {
  int64_t start = 0;
  for (int64_t dim = params.rank - 1; dim >= 0; --dim) {
    start += index % params.sizes[dim] * signals.strides[dim];
    index /= params.sizes[dim];
  }
  return start;
}

template <typename T>
class Transformer {
 public:
  Transformer(const FftParams& params, Buffers buffers)
      : params_(params),
        extents_(params),
        buffers_(buffers),
        // The inverse is the conjugate of the transform of the conjugate.
        sign_(params.inverse != 0 ? -1 : 1) {}

  void Run() {
    if (extents_.signals == 0) return;
    MakeTables();
    ThreadPool* const threads = buffers_.threads();
    constexpr int64_t kCostOfElement = 64;
    ParallelFor(
        threads != nullptr && threads->size <= extents_.threads ? threads
                                                                : nullptr,
        extents_.groups, extents_.signals * extents_.padded * kCostOfElement,
        [](const void* job, int64_t begin, int64_t end, int thread) {
          for (int64_t group = begin; group < end; ++group)
            static_cast<const Transformer*>(job)->RunGroup(group, thread);
        },
        this);
  }

 private:
  // The signals, and as much room again for the next pass.
  struct Arrays {
    Split<T> data;
    Split<T> spare;
    int64_t lanes;
  };

  T* scratch() const { return buffers_.at<T>(1); }
  Split<T> roots() const { return Split<T>::At(scratch(), extents_.padded); }
  Split<T> filter() const {
    return Split<T>::At(scratch() + 2 * extents_.padded, extents_.padded);
  }
  Split<T> chirp() const {
    return Split<T>::At(scratch() + 4 * extents_.padded, extents_.length);
  }

  Arrays Zeroed(int thread, int64_t lanes) const {
    T* const own =
        scratch() + extents_.table_size() + thread * extents_.thread_size();
    const int64_t count = extents_.padded * lanes;
    std::memset(own, 0, 2 * count * sizeof(T));
    return {Split<T>::At(own, count), Split<T>::At(own + 2 * count, count),
            lanes};
  }

  void MakeTables() const {
    const int64_t length = extents_.length;
    const int64_t padded = extents_.padded;
    for (int64_t k = 0; 2 * k <= padded; ++k) {
      const auto [re, im] = Root(k, padded);
      const int64_t opposite = k > 0 ? padded - k : 0;
      roots().re[k] = roots().re[opposite] = static_cast<T>(re);
      roots().im[opposite] = -(roots().im[k] = static_cast<T>(im));
    }
    if (!extents_.convolves()) return;
    // The filter is the spectrum of the chirp's conjugate, at lags either way.
    Arrays arrays = Zeroed(0, 1);
    const double share = 1 / static_cast<double>(padded);
    for (int64_t k = 0; k < length; ++k) {
      const auto [re, im] = Root(k * k % (2 * length), 2 * length);
      const int64_t opposite = k > 0 ? padded - k : 0;
      chirp().re[k] = static_cast<T>(re);
      chirp().im[k] = static_cast<T>(im);
      arrays.data.re[k] = arrays.data.re[opposite] = static_cast<T>(re * share);
      arrays.data.im[k] = arrays.data.im[opposite] =
          static_cast<T>(-im * share);
    }
    Stockham(arrays);
    std::memcpy(filter().re, arrays.data.re, 2 * padded * sizeof(T));
  }

  [[gnu::noinline]] void Stockham(Arrays& arrays) const {
    for (int64_t rest = extents_.padded, done = 1; rest > 1;) {
      const int radix = rest % 4 == 0   ? 4
                        : rest % 2 == 0 ? 2
                        : rest % 3 == 0 ? 3
                                        : 5;
      const auto pass = radix == 4   ? Pass<T, 4>
                        : radix == 2 ? Pass<T, 2>
                        : radix == 3 ? Pass<T, 3>
                                     : Pass<T, 5>;
      rest /= radix;
      pass(arrays.data, arrays.spare, roots(), done, rest, done * arrays.lanes);
      std::swap(arrays.data, arrays.spare);
      done *= radix;
    }
  }

  // Leaves the conjugate of the transform.
  void Bluestein(Arrays& arrays) const {
    Weigh<T>(arrays.data, chirp(), extents_.length, arrays.lanes, 1);
    Stockham(arrays);
    Weigh<T>(arrays.data, filter(), extents_.padded, arrays.lanes, -1);
    Stockham(arrays);
    // Swapping the parts of z gives i times its conjugate.
    std::swap(arrays.data.re, arrays.data.im);
    Weigh<T>(arrays.data, chirp(), extents_.length, arrays.lanes, 1);
    std::swap(arrays.data.re, arrays.data.im);
  }

  // Whether the element is its own mirror image, and so real if the signal on
  // the other side is.
  bool IsOnAxis(int64_t k) const { return k == 0 || 2 * k == extents_.length; }

  void Load(int64_t signal, T* re, T* im, int64_t lanes) const {
    const FftParams::Signals& input = params_.input;
    const T* const from =
        buffers_.at<const T>(2) + StartOf(params_, input, signal);
    WHITTLE_SCALAR_LOOP
    for (int64_t k = 0; k < input.length; ++k) {
      re[k * lanes] = from[k * input.step];
      if (input.samples == Samples::kReal ||
          (input.samples == Samples::kHalf && IsOnAxis(k)))
        continue;
      im[k * lanes] = sign_ * from[k * input.step + 1];
      if (input.samples != Samples::kHalf) continue;
      re[(extents_.length - k) * lanes] = re[k * lanes];
      im[(extents_.length - k) * lanes] = -im[k * lanes];
    }
  }

  void Store(int64_t signal, const T* re, const T* im, int64_t lanes) const {
    const FftParams::Signals& output = params_.output;
    T* const to = buffers_.at<T>(0) + StartOf(params_, output, signal);
    const auto scale = static_cast<T>(params_.scale);
    const T im_scale = scale * (extents_.convolves() ? -sign_ : sign_);
    const bool from_real = params_.input.samples == Samples::kReal;
    WHITTLE_SCALAR_LOOP
    for (int64_t k = 0; k < output.length; ++k) {
      to[k * output.step] = scale * re[k * lanes];
      if (output.samples == Samples::kReal) continue;
      // Rounding must not decide between the angles pi and -pi.
      to[k * output.step + 1] =
          from_real && IsOnAxis(k) ? sign_ * 0 : im_scale * im[k * lanes];
    }
  }

  void RunGroup(int64_t group, int thread) const {
    const int64_t first = group * extents_.lanes;
    const int64_t lanes = std::min(extents_.lanes, extents_.signals - first);
    Arrays arrays = Zeroed(thread, lanes);
    for (int64_t lane = 0; lane < lanes; ++lane)
      Load(first + lane, arrays.data.re + lane, arrays.data.im + lane, lanes);
    extents_.convolves() ? Bluestein(arrays) : Stockham(arrays);
    for (int64_t lane = 0; lane < lanes; ++lane)
      Store(first + lane, arrays.data.re + lane, arrays.data.im + lane, lanes);
  }

  const FftParams& params_;
  const Extents extents_;
  const Buffers buffers_;
  const T sign_;
};

template <typename T>
void Fft(const FftParams& params, Buffers buffers) {
  Transformer<T>(params, buffers).Run();
}

}  // namespace

int64_t FftScratchSize(const FftParams& params) {
  const Extents extents(params);
  return extents.signals == 0
             ? 0
             : extents.table_size() + extents.threads * extents.thread_size();
}

WHITTLE_KERNEL(fft, WHITTLE_FLOATS, Fft<T>)

}  // namespace whittle::kernels

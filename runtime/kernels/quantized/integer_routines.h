// The inner loops of the 8-bit kernels, once for each instruction set. Sums are
// exact and each float32 operation rounds by itself, so all sets of routines
// give the same bits.

#ifndef WHITTLE_RUNTIME_KERNELS_QUANTIZED_INTEGER_ROUTINES_H_
#define WHITTLE_RUNTIME_KERNELS_QUANTIZED_INTEGER_ROUTINES_H_

#include <cstdint>

#include "runtime/kernels/quantized/quantized_gemm.h"
#include "runtime/kernels/support/variants.h"

namespace whittle::kernels {

// A tile holds int32 sums as [row][kTileChannels]. It is finished while it is
// in the cache. Every routine's height divides its rows.
inline constexpr int64_t kTileRows = 24;
inline constexpr int64_t kTilePanels = 4;
inline constexpr int64_t kTileChannels = kTilePanels * kQuantizedPanelWidth;

// A depthwise convolution sums so many pixels at once.
inline constexpr int64_t kPixelsAtOnce = 4;

// What becomes of real results.
struct IntegerOutput {
  // Of the reals, or of the integers' distances from the zero point.
  float min;
  float max;
  float factor;  // 1 / scale.
  int32_t zero_point;
  int32_t is_real;  // Then they stay float32. Otherwise they become bytes.
};

// A real result is (sum + offset) * factor * the scale of its row + bias.
struct PanelTerms {
  int32_t offsets[kQuantizedPanelWidth];
  float factors[kQuantizedPanelWidth];
  float biases[kQuantizedPanelWidth];
};

// Two taps of a panel of depthwise weights, less their zero points.
struct TapPair {
  int16_t weights[kQuantizedPanelWidth][2];
};

struct Tile {
  int32_t* sums;
  int64_t rows;
  int64_t channels;
};

// One input of a sum. A real is (unsigned byte ^ flip - zero_point) * scale.
struct ByteOperand {
  const uint8_t* bytes;
  int32_t flip;
  int32_t zero_point;
  float scale;
};

struct RealRange {
  float min;
  float max;
};

// The form in which an instruction set multiplies the input.
enum class OperandForm : uint8_t {
  kUnsigned,
  kSigned,
  kWide,  // Unsigned bytes in int16, since 8-bit products would saturate.
};

struct LayerRoutines {
  OperandForm form;
  // Makes operands of bytes ^ flip. `to` may be `from`, or if the operands are
  // wide, `count` bytes before it.
  void (*prepare)(const uint8_t* from, int64_t count, uint8_t flip, void* to);
  // Multiplies dense rows of operands with the panels from `panel` on. `depth`
  // is a packed one.
  void (*sum_rows)(const void* operands, int64_t depth,
                   const QuantizedPanel* panel, Tile tile);
  // For a depthwise convolution. taps[row][2 * pairs] are the input pixels,
  // which are read in whole panels from channel `first` on, as unsigned bytes
  // ^ flip. The table and the tile have a multiple of kPixelsAtOnce rows.
  void (*sum_taps)(const uint8_t* const* taps, int64_t pairs, int64_t first,
                   uint8_t flip, const TapPair* weights, Tile tile);
  // Subtracts of_rows[row] * of_channels[channel] from the sums of one panel.
  void (*subtract_products)(const int32_t* of_rows, const int32_t* of_channels,
                            int64_t rows, int32_t* sums);
  // Row i has the scale scales[i * scale_step], and starts `stride` bytes after
  // the one before it.
  void (*finish)(Tile tile, const PanelTerms* terms, const float* scales,
                 int64_t scale_step, const IntegerOutput& how, uint8_t* out,
                 int64_t stride);
};

// `how` is not real in these.
using QuantizeRoutine = void(const float* reals, int64_t count,
                             const IntegerOutput& how, uint8_t* out);
using AddRoutine = void(const ByteOperand& a, const ByteOperand& b,
                        int64_t count, const IntegerOutput& how, uint8_t* out);
// The range includes 0, and NaN does not count.
using RangeRoutine = RealRange(const float* reals, int64_t count);

// Each is a symbol of its own, so a kernel links only those that it names.
template <Cpu kCpu>
struct Routines;

// NOLINTBEGIN(bugprone-macro-parentheses, bugprone-dynamic-static-initializers)
#define WHITTLE_ROUTINES(cpu, layers, loops)                  \
  namespace layers {                                          \
  extern const LayerRoutines kLayerRoutines;                  \
  }                                                           \
  namespace loops {                                           \
  QuantizeRoutine QuantizeBytes;                              \
  AddRoutine AddBytes;                                        \
  RangeRoutine FindRange;                                     \
  }                                                           \
  template <>                                                 \
  struct Routines<Cpu::cpu> {                                 \
    static constexpr auto* kLayers = &layers::kLayerRoutines; \
    static constexpr auto* kQuantize = loops::QuantizeBytes;  \
    static constexpr auto* kAdd = loops::AddBytes;            \
    static constexpr auto* kRange = loops::FindRange;         \
  };
WHITTLE_ROUTINES(kPlain, plain, plain)
WHITTLE_ROUTINES(kAvx2, on_avx2, on_avx2)
WHITTLE_ROUTINES(kAvxVnni, on_avx_vnni, on_avx2)
WHITTLE_ROUTINES(kAvx512, on_avx512, on_avx512)
WHITTLE_ROUTINES(kAvx512Vnni, on_avx512_vnni, on_avx512)
WHITTLE_ROUTINES(kDotprod, on_dotprod, plain)
WHITTLE_ROUTINES(kI8mm, on_i8mm, plain)
#undef WHITTLE_ROUTINES
// NOLINTEND(bugprone-macro-parentheses, bugprone-dynamic-static-initializers)

}  // namespace whittle::kernels

// The features that layers have variants for.
#define WHITTLE_INTEGER_CPUS(X, ...)  \
  WHITTLE_VECTOR_CPUS(X, __VA_ARGS__) \
  WHITTLE_AVX_VNNI(X, __VA_ARGS__)    \
  WHITTLE_AVX512_VNNI(X, __VA_ARGS__) \
  WHITTLE_DOTPROD(X, __VA_ARGS__) WHITTLE_I8MM(X, __VA_ARGS__)

#endif  // WHITTLE_RUNTIME_KERNELS_QUANTIZED_INTEGER_ROUTINES_H_

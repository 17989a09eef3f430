// What an operator's declaration promises to the optimizer and the other host
// tools. They assume the worst of whatever it does not promise, and the
// operator test holds each call to what it does.

#ifndef WHITTLE_RUNTIME_OPS_SUPPORT_PROMISES_H_
#define WHITTLE_RUNTIME_OPS_SUPPORT_PROMISES_H_

#include <cstdint>

namespace whittle::ops {

// A set of promises. `|` adds to it, and `-` takes from it.
struct Promises {
  uint32_t bits = 0;

  constexpr Promises operator|(Promises other) const {
    return {bits | other.bits};
  }
  constexpr Promises operator-(Promises other) const {
    return {bits & ~other.bits};
  }
  constexpr bool Include(Promises other) const {
    return (bits & other.bits) == other.bits;
  }
};

// It writes to no argument but those that its schema or Traits::writes names.
inline constexpr Promises kWritesAsDeclared = {1 << 0};
// Its results share memory with its arguments only as its schema says.
inline constexpr Promises kAliasesAsDeclared = {1 << 1};
// It takes tensors with any strides, and gives the same values for all.
inline constexpr Promises kAnyStrides = {1 << 2};
// Strides do not decide whether a result is a view or a copy.
inline constexpr Promises kAliasingIgnoresStrides = {1 << 3};
// It sees neither a tensor's offset nor the rest of its storage.
inline constexpr Promises kIgnoresStorage = {1 << 4};
// It touches nothing outside its arguments: no output, no random generator.
inline constexpr Promises kStateless = {1 << 5};
// Equal arguments give equal results, with no element left uninitialised.
inline constexpr Promises kDeterministic = {1 << 6};
// It need not run if nothing uses its results or what it writes.
inline constexpr Promises kRemovable = {1 << 7};
// Where its floating results are finite, a small change in its tensors'
// elements changes them only a little. floor, sign and item are steps.
inline constexpr Promises kHasNoSteps = {1 << 8};
// Its results do not depend on the elements of its tensors.
inline constexpr Promises kIgnoresElements = {1 << 9};
// It adds up products in an order of its own, so that no model can rely on the
// last bit of its results.
inline constexpr Promises kSumsProducts = {1 << 10};

// The sets that most declarations name. Each has all of the one before.

// It prints, or draws random numbers.
inline constexpr Promises kEffectful = kWritesAsDeclared | kAliasesAsDeclared |
                                       kAnyStrides | kAliasingIgnoresStrides |
                                       kIgnoresStorage;
// Its one effect is that it may fail.
inline constexpr Promises kAssertion = kEffectful | kStateless | kDeterministic;
// A function of its arguments.
inline constexpr Promises kPure = kAssertion | kRemovable;
// Arithmetic without steps, and whatever only moves elements or items.
inline constexpr Promises kContinuous = kPure | kHasNoSteps;
// Matrix products, convolutions, attention and recurrent layers.
inline constexpr Promises kContraction = kContinuous | kSumsProducts;

// A function of its tensors' shapes and dtypes.
inline constexpr Promises kMetadata = kPure | kIgnoresElements;

}  // namespace whittle::ops

#endif  // WHITTLE_RUNTIME_OPS_SUPPORT_PROMISES_H_

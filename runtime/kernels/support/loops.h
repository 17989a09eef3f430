// Marks for the loop that follows, so that a kernel spends its bytes where the
// time goes. At -O2, clang unrolls and vectorises every loop that it can.

#ifndef WHITTLE_RUNTIME_KERNELS_SUPPORT_LOOPS_H_
#define WHITTLE_RUNTIME_KERNELS_SUPPORT_LOOPS_H_

// WHITTLE_VECTOR_LOOP promises that no iteration reads what another writes.
// WHITTLE_SCALAR_LOOP keeps the loop as it is written.
#if defined(__clang__)
#define WHITTLE_VECTOR_LOOP                                          \
  _Pragma("clang loop vectorize(assume_safety) interleave_count(1)") \
      _Pragma("clang loop unroll(disable)")
#define WHITTLE_SCALAR_LOOP \
  _Pragma("clang loop vectorize(disable) unroll(disable)")
// A build with sanitizers cannot vectorise, which is no fault.
#pragma clang diagnostic ignored "-Wpass-failed"
#else
#define WHITTLE_VECTOR_LOOP _Pragma("GCC ivdep")
#define WHITTLE_SCALAR_LOOP
#endif

#endif  // WHITTLE_RUNTIME_KERNELS_SUPPORT_LOOPS_H_

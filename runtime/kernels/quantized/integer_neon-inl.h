// The depthwise sums of all ARM instruction sets. It is included in the
// namespace of each, after integer_vectors-inl.h.

// NOLINTBEGIN(google-build-namespaces): only sources include it.
namespace {

#if defined(__aarch64__)
inline constexpr int kNeonRegisters = 32;
#else
inline constexpr int kNeonRegisters = 16;
#endif

[[gnu::always_inline]] inline void AddTap(uint8x8_t bytes, int16x8_t weights,
                                          Ints* sums) {
  const int16x8_t inputs = vreinterpretq_s16_u16(vmovl_u8(bytes));
  sums[0] = As<Ints>(vmlal_s16(As<int32x4_t>(sums[0]), vget_low_s16(inputs),
                               vget_low_s16(weights)));
  sums[1] = As<Ints>(vmlal_s16(As<int32x4_t>(sums[1]), vget_high_s16(inputs),
                               vget_high_s16(weights)));
}

[[gnu::always_inline]] inline void AddTwoTaps(PanelBytes a, PanelBytes b,
                                              const TapPair& pair,
                                              PanelOf<Ints>& sums) {
  const int16x8x2_t low = vld2q_s16(pair.weights[0]);
  const int16x8x2_t high = vld2q_s16(pair.weights[kWidth / 2]);
  AddTap(vget_low_u8(As<uint8x16_t>(a)), low.val[0], sums.vectors);
  AddTap(vget_high_u8(As<uint8x16_t>(a)), high.val[0], sums.vectors + 2);
  AddTap(vget_low_u8(As<uint8x16_t>(b)), low.val[1], sums.vectors);
  AddTap(vget_high_u8(As<uint8x16_t>(b)), high.val[1], sums.vectors + 2);
}

inline constexpr auto kSumTaps = SumTaps < AddTwoTaps,
                      kNeonRegisters == 32 ? 4 : 1 > ;

}  // namespace
// NOLINTEND(google-build-namespaces)

// The complex forms of operators that are linear in each of several factors.
// They run the real operator once for each choice of the factors' parts.

#include <bit>

#include "runtime/kernels/elementwise/arithmetic.h"
#include "runtime/ops/support/complex_form.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/map.h"

namespace whittle::ops {
namespace {

// Each doubles the work.
constexpr int kMaxFactors = 8;
constexpr int kNoAddend = -1;

class Expansion {
 public:
  // `addend` is the number of the operand that is added to the product.
  Expansion(ComplexCall& complex, int addend)
      : complex_(complex), call_(complex.call()), addend_(addend) {
    for (int i = 0; i < complex.operand_count(); ++i) {
      const Value& operand = complex.operand(i);
      for (int64_t item = 0; item < operand.size(); ++item)
        AddFactor(operand[item]);
      if (i != addend && operand.is(Kind::kTensor)) AddFactor(operand);
    }
  }

  // The first factor is conjugated if asked.
  Value Sum(bool conjugates_first = false) const {
    Value sums[2];
    for (unsigned choice = 0; choice < 1U << count_ && call_.ok(); ++choice) {
      // The term's coefficient is i to the power of its imaginary parts.
      const int power =
          std::popcount(choice) + (conjugates_first && choice % 2 == 1 ? 2 : 0);
      const int sign = power % 4 < 2 ? 1 : -1;
      Value& sum = sums[power % 2];
      const Value term = Term(choice);
      sum = sum.is_none() && sign > 0
                ? term
                : Map(call_, kernels::kAdd, complex_.part_type(),
                      {sum.is_none() ? Value(0) : sum, term, sign});
    }
    return call_.ok() ? complex_.Join({sums[0], sums[1]}) : nullptr;
  }

 private:
  void AddFactor(const Value& factor) {
    if (!call_.Check<ErrorCode::kUnsupported>(
            count_ < kMaxFactors,
            "can multiply at most {} tensors if one is complex; split the call",
            kMaxFactors))
      return;
    // Each part is read several times, and fastest if it is dense.
    for (const bool imaginary : {false, true}) {
      Tensor* const part = complex_.Part(factor, imaginary).tensor();
      parts_[count_][imaginary] =
          part->storage == factor.tensor()->storage
              ? CopyAs(call_, part, part->dtype, PreservedStrides(part))
              : part;
    }
    ++count_;
  }

  // `choice` has a bit for each factor, which is set for its imaginary part.
  Value Term(unsigned choice) const {
    ComplexCall::Replacements replacements;
    int factor = 0;
    const auto next = [&] {
      const int index = factor++;
      return parts_[index][choice >> index & 1];
    };
    for (int i = 0; i < complex_.operand_count(); ++i) {
      const Value& operand = complex_.operand(i);
      Value& replacement = replacements.operands[i];
      if (i == addend_) {
        // Its parts go with the first two terms, and the others get zeros.
        replacement = complex_.Part(
            choice < 2 ? operand : complex_.parts(i).real, choice > 0);
      } else if (operand.is(Kind::kList)) {
        replacement = call_.NewList();
        for (int64_t left = operand.size(); left > 0; --left)
          call_.Append(replacement, next());
      } else {
        replacement = next();
      }
    }
    return complex_.RunReal(replacements);
  }

  ComplexCall& complex_;
  OperatorCall& call_;
  const int addend_;
  int count_ = 0;
  Value parts_[kMaxFactors][2];
};

// Most products refuse mixed dtypes, and type inference relies on that.
Value OfOneDType(ComplexCall& complex, int addend, bool conjugates = false) {
  for (int i = 1; i < complex.operand_count(); ++i) {
    const Tensor* const other = complex.operand(i).tensor();
    if (other != nullptr && other->dtype != complex.dtype()) {
      complex.call().Fail("the tensors must have one dtype, not {} and {}",
                          complex.dtype(), other->dtype);
    }
  }
  return Expansion(complex, addend).Sum(conjugates);
}

}  // namespace

Value ComplexPromotedProduct(ComplexCall& complex) {
  return Expansion(complex, kNoAddend).Sum();
}
Value ComplexProduct(ComplexCall& complex) {
  return OfOneDType(complex, kNoAddend);
}
Value ComplexConjugateProduct(ComplexCall& complex) {
  return OfOneDType(complex, kNoAddend, true);
}
Value ComplexSelfPlusProduct(ComplexCall& complex) {
  return OfOneDType(complex, 0);
}
Value ComplexProductPlusBias(ComplexCall& complex) {
  return OfOneDType(complex, 2);
}

namespace {

constexpr ComplexForm kForms[] = {
    {WHITTLE_FUNCTION(ComplexPromotedProduct),
     "einsum outer ger inner kron",
     "tensors self other vec2",
     {&kernels::kAdd}},
    {WHITTLE_FUNCTION(ComplexProduct),
     "matmul linalg_matmul mm bmm mv dot tensordot cross linalg_cross",
     "self other mat2 vec tensor",
     {&kernels::kAdd},
     ComplexRule::kFirst},
    {WHITTLE_FUNCTION(ComplexConjugateProduct),
     "vdot linalg_vecdot",
     "self other x y",
     {&kernels::kAdd},
     ComplexRule::kFirst},
    {WHITTLE_FUNCTION(ComplexSelfPlusProduct),
     "addmm baddbmm addbmm addmv addr",
     "self mat1 mat2 batch1 batch2 mat vec vec1 vec2",
     {&kernels::kAdd},
     ComplexRule::kFirst},
    {WHITTLE_FUNCTION(ComplexProductPlusBias),
     "linear conv1d conv2d conv3d conv_transpose1d conv_transpose2d "
     "conv_transpose3d convolution _convolution _convolution_mode",
     "input weight bias",
     {&kernels::kAdd},
     ComplexRule::kFirst},
};

}  // namespace

constexpr std::span<const ComplexForm> kComplexProducts = kForms;

}  // namespace whittle::ops

// The complex forms of views, casts and factories, and of the operators that
// treat the two parts alike.

#include "runtime/kernels/elementwise/binary.h"
#include "runtime/kernels/elementwise/unary.h"
#include "runtime/ops/support/complex_form.h"
#include "runtime/ops/support/copy.h"
#include "runtime/ops/support/map.h"
#include "runtime/ops/support/views.h"

namespace whittle::ops {

// For whatever is linear in its operands, with real coefficients.
Value ComplexByParts(ComplexCall& complex) {
  const ComplexCall::Replacements reals = complex.PartOfEach(false);
  Value real = complex.RunReal(reals);
  // One that writes to its first argument has done so through the views.
  const bool gave_self = IsSame(real, reals.operands[0]) &&
                         complex.operand(0).tensor()->dtype == complex.dtype();
  if (!IsComplex(complex.dtype())) return real;
  const Value imag = complex.RunReal(complex.PartOfEach(true));
  return gave_self ? complex.operand(0) : complex.Join({real, imag});
}

// For factories that give real numbers, whatever their operand holds.
Value ComplexFromReal(ComplexCall& complex) {
  Value real = complex.RunReal({{complex.parts(0).real}});
  if (!IsComplex(complex.dtype())) return real;
  Tensor* const out = NewComplex(complex.call(), complex.dtype(),
                                 real.tensor()->sizes, real.tensor()->strides);
  CopyParts(complex.call(), out, {real});
  return out;
}

Value ComplexCast(ComplexCall& complex) {
  OperatorCall& call = complex.call();
  const Tensor* const self = complex.operand(0).tensor();
  Parts parts = complex.parts(0);
  if (complex.dtype() == DType::kBool) {
    parts.real = Map(call, kernels::kHypot, PartType(self->dtype),
                     {parts.real, parts.imag});
  }
  // The operator lays out the result, but may leave the real part where it is.
  parts.real = complex.RunReal({{parts.real, complex.parts(1).real}});
  Tensor* const real = parts.real.tensor();
  const bool stayed = real->storage == self->storage;
  if (stayed && self->dtype == complex.dtype()) return complex.operand(0);
  if (IsComplex(complex.dtype())) return complex.Join(parts);
  return stayed ? CopyAs(call, real, real->dtype, PreservedStrides(real))
                : real;
}

Value ComplexViewAsDType(ComplexCall& complex) {
  OperatorCall& call = complex.call();
  Tensor* const self = complex.operand(0).tensor();
  if (self->dtype == complex.dtype())
    return call.View(self, self->sizes, self->strides, self->offset);
  Value real = complex.RunReal({{complex.operand(0)}});
  if (!IsComplex(complex.dtype()) || !call.ok()) return real;
  Dims sizes = real.tensor()->sizes;
  const int last = sizes.rank() - 1;
  if (!call.Check(last >= 0 && sizes[last] % 2 == 0 &&
                      real.tensor()->strides[last] == 1,
                  "cannot view {} of shape {} and strides {} as {}",
                  self->dtype, self->sizes, self->strides, complex.dtype()))
    return real;
  sizes[last] /= 2;
  sizes.Append(2);
  return ViewedAsComplex(call, Reshaped(call, real.tensor(), sizes));
}

Value ComplexRealPart(ComplexCall& complex) { return complex.parts(0).real; }

Value ComplexIsComplex(ComplexCall& /*complex*/) { return true; }

// The real operator is a view, or changes nothing. PyTorch flags that view as
// conjugated, and here it is copied.
Value ComplexConjugate(ComplexCall& complex) {
  const Parts parts = PartsOf(complex.call(), complex.RunAsIs());
  if (!complex.call().ok()) return {};
  return complex.Join({parts.real, Map(complex.call(), kernels::kNeg,
                                       complex.part_type(), {parts.imag})});
}

namespace {

constexpr ComplexForm kForms[] = {
    {{},
     // Views, and copies that keep the dtype.
     "view view_as _unsafe_view reshape reshape_as flatten ravel unflatten "
     "unsqueeze unsqueeze_ squeeze squeeze_ atleast_1d atleast_2d atleast_3d "
     "alias detach detach_ lift_fresh lift_fresh_copy cpu positive "
     "requires_grad_ resolve_conj resolve_neg permute transpose transpose_ "
     "swapaxes swapaxes_ swapdims swapdims_ numpy_T t t_ mT movedim moveaxis "
     "select slice narrow.default expand expand_as broadcast_to "
     "broadcast_tensors meshgrid diagonal linalg_diagonal unfold as_strided "
     "as_strided_ _reshape_alias unbind split unsafe_split split_with_sizes "
     "unsafe_split_with_sizes chunk unsafe_chunk tensor_split.sections "
     "tensor_split.indices vsplit hsplit dsplit alias_copy detach_copy "
     "as_strided_copy diagonal_copy expand_copy narrow_copy permute_copy "
     "select_copy slice_copy squeeze_copy t_copy transpose_copy unfold_copy "
     "unsqueeze_copy view_copy unbind_copy split_copy split_with_sizes_copy "
     "clone contiguous to.prim_other repeat tile repeat_interleave.self_int "
     "pixel_shuffle pixel_unshuffle channel_shuffle prim::data dropout "
     "feature_dropout alpha_dropout feature_alpha_dropout cartesian_prod "
     // Metadata.
     "size sym_size stride sym_stride len.Tensor numel sym_numel "
     "storage_offset sym_storage_offset element_size prim::itemsize "
     "prim::nbytes is_contiguous sym_is_contiguous is_floating_point "
     "is_same_size is_leaf is_conj is_neg get_device _shape_as_tensor "
     "prim::is_cpu prim::is_quantized prim::is_nested prim::is_sparse "
     "prim::requires_grad prim::layout _assert_tensor_metadata"},
    {WHITTLE_FUNCTION(ComplexByParts),
     "cat concat concatenate stack hstack vstack row_stack dstack column_stack "
     "block_diag where.self where.ScalarSelf where.ScalarOther where.Scalar "
     "full.default scalar_tensor diff lerp",
     "tensors self other fill_value s prepend append end"},
    {WHITTLE_FUNCTION(ComplexByParts),
     "copy copy_.default copy_.Tensor fill fill_ zero zero_ fill_diagonal_ "
     "full_like new_full masked_fill masked_select masked_scatter index.Tensor "
     "index.Tensor_hacked_twin _unsafe_index index_put _unsafe_index_put "
     "_index_put_impl_ index_select embedding gather take take_along_dim "
     "scatter.src scatter.value scatter_add index_add index_copy index_fill "
     "put select_scatter slice_scatter diagonal_scatter flip flipud fliplr "
     "rot90 roll fft_fftshift fft_ifftshift tril triu diag diag_embed diagflat "
     "repeat_interleave.self_Tensor constant_pad_nd pad _pad_circular "
     "reflection_pad1d reflection_pad2d reflection_pad3d replication_pad1d "
     "replication_pad2d replication_pad3d im2col col2im neg negative "
     "nan_to_num sum mean cumsum trace sum_to_size combinations",
     "self weight src other source value values fill_value",
     {},
     ComplexRule::kFirst},
    {WHITTLE_FUNCTION(ComplexFromReal),
     "zeros.default ones.default empty empty_strided empty_permuted eye "
     "linspace tensor as_tensor.list as_tensor.int "
     "as_tensor.float as_tensor.bool"},
    {WHITTLE_FUNCTION(ComplexFromReal),
     "zeros_like ones_like empty_like new_zeros new_ones new_empty "
     "new_empty_strided",
     "self",
     {},
     ComplexRule::kFirst},
    {WHITTLE_FUNCTION(ComplexCast),
     "to type_as _to_copy prims::convert_element_type as_tensor.default",
     "self a data other",
     {&kernels::kHypot},
     ComplexRule::kLast},
    {WHITTLE_FUNCTION(ComplexViewAsDType),
     "view.dtype",
     "self",
     {},
     ComplexRule::kFirst},
    {WHITTLE_FUNCTION(ComplexRealPart),
     "real",
     "self",
     {},
     ComplexRule::kFirst,
     ComplexGives::kPart},
    {WHITTLE_FUNCTION(ComplexIsComplex),
     "is_complex",
     "self",
     {},
     ComplexRule::kFirst},
    {WHITTLE_FUNCTION(ComplexConjugate),
     "conj adjoint mH matrix_H",
     "self",
     {&kernels::kNeg},
     ComplexRule::kFirst},
};

}  // namespace

constexpr std::span<const ComplexForm> kComplexMoves = kForms;

}  // namespace whittle::ops

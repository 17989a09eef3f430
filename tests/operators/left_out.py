"""Why Whittle lacks an operator. The first group that fits says so; one may also fit operators that run."""

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache


@dataclass(frozen=True)
class Group:
    title: str
    why: str
    patterns: str = ""  # Of names. Only one with a dot sees the overload.
    signature: str | None = None  # A regular expression.

    def fits(self, name, signature):
        stem = name.partition(".")[0]
        named = any(fnmatchcase(name if "." in pattern else stem, pattern) for pattern in self.patterns.split())
        return named or bool(self.signature and re.search(self.signature, signature))


GROUPS = (
    Group(
        "Gradients and optimizers",
        "Whittle does not train.",
        """*_backward* *_grad *_jvp _foreach_* _fused_ada* _fused_sgd* _amp_* _fw_primal* _make_dual* _unpack_dual
        _new_zeros_with_same_feature_meta _has_same_storage_numel _efficientzerotensor _is_zerotensor retains_grad
        output_nr _version data set_data *flatten_dense_tensors""",
    ),
    Group(
        "Layers and losses for training",
        "These update statistics, drop values at random or compare with labels. A model in eval mode does not.",
        """_batch_norm_with_update batch_norm_elemt batch_norm_*stats* _fused_dropout _masked_scale rrelu_with_noise*
        fractional_max_pool?d _ctc_loss cosine_embedding_loss hinge_embedding_loss margin_ranking_loss
        multi_margin_loss multilabel_margin_loss* poisson_nll_loss triplet_margin_loss _fake_quantize_learnable_*
        *fused_moving_avg_obs_*""",
    ),
    Group(
        "Other devices and libraries",
        "These need a GPU, or a library whose packed weights suit only one kind of CPU.",
        """*cudnn* *miopen* *mkldnn* *_mps _mps_* *nnpack* fbgemm_* _cufft_* _cslt_* _triton_* _thnn_fused_* *_xla_*
        is_vulkan_available *pin_memory is_pinned record_stream is_distributed _to_cpu _copy_from* *_overrideable
        _efficient_attention_forward _flash_attention_forward* _scaled_dot_product_efficient_attention
        _scaled_dot_product_flash_attention _fill_mem_eff_dropout_mask_ _scaled_*mm* _mixed_dtypes_linear
        *conv_depthwise?d _dyn_quant_* _wrapped_* *mm.dtype*""",
    ),
    Group(
        "Sparse and nested tensors",
        "Whittle's tensors are dense. Nested tensors work only within `nn.TransformerEncoder`.",
        """*sparse* *nested* *jagged* *coalesce* _convert_indices_from_* indices* _indices* *col_indices* *row_indices*
        values* _values* _dimI _dimV dense_dim _nnz *to_dense _spdiags _spsolve hspmm smm sspaddmm native_norm""",
    ),
    Group(
        "Named dimensions",
        "A saved model cannot hold them.",
        "align_as align_tensors align_to refine_names rename rename_",
        "Dimname",
    ),
    Group(
        "Storages, files and generators",
        "A saved model cannot hold them.",
        "set_ is_set_to from_file _philox_* *_like.*generator*",
    ),
    Group(
        "Steps inside PyTorch's operators",
        "A saved model holds the public operator that calls these, or its decomposition into Core ATen.",
        """_addmm_activation _batch_norm_impl_index _batch_norm_no_update _cholesky_solve_helper
        _compute_linear_combination _cumm??_helper _euclidean_dist _fused_rms_norm _fused_sdp_choice
        _grid_sampler_2d_cpu_fallback _masked_softmax _pad_enum _resize_output_ _scaled_dot_product_attention_math
        _scaled_dot_product_flash_attention_for_cpu *slow_conv* thnn_conv2d _stack _transform_bias_rescale_qkv
        _weight_norm_interface log_sigmoid_forward _has_compatible_shallow_copy_type can_cast is_inference""",
    ),
    Group(
        "PyTorch's compilers and tests",
        "Only PyTorch's own transformations and tests call these.",
        """_add_batch_dim _remove_batch_dim _autocast_to_* _chunk_cat _unsafe_masked_index* _functional_* lift
        _make_dep_token _lazy_clone _neg_view_copy _reshape_alias_copy slice_inverse linalg__powsum hash_tensor _test_*
        _foobar _debug_has_internal_overlap""",
    ),
    Group(
        "Instructions",
        "A lite file uses a bytecode instruction in place of these, and an export holds their value.",
        "dim",
    ),
    Group(
        "Making quantized weights",
        "They run when a model is quantized, before it is saved, or serve a deprecated kind of layer.",
        """*choose_qparams* _convert_weight_to_int4pack* _empty_*quantized empty_quantized _rowwise_prune qscheme
        _saturate_weight_to_fp16 _quantize_tensor* quantize_per_tensor.tensors quantize_per_tensor_dynamic
        quantized_*_cell quantized_max_pool?d *fake_quantize_* _weight_int?pack_mm* _int_mm""",
    ),
    Group(
        "Complex numbers in 32 bits",
        "PyTorch's CPU has almost no operator for them. Use complex64.",
        "chalf",
    ),
    Group(
        "Rare factorizations",
        "`eigh`, `cholesky` and `lu` serve the matrices that models factorize.",
        "linalg_eig *linalg_eigvals linalg_ldl_*",
    ),
    Group(
        "Rare special functions",
        "They serve physics and numerical analysis. Write a polynomial as its recurrence.",
        "special_airy_ai special_*bessel_[jyk]? special_*_polynomial_*",
    ),
    Group(
        "Rare statistics",
        "`histc`, `bucketize` with `bincount`, and `scatter_reduce` do their work.",
        "*histogram* segment_reduce",
    ),
    Group(
        "Rare distributions",
        "Draw these numbers outside the model, and make them an input.",
        "binomial poisson _sample_dirichlet _standard_gamma _sobol_engine_* randint_like.Tensor",
    ),
    Group(
        "`out` forms",
        "Use the operator's result instead; `run_decompositions()` does that for an export.",
        signature=r"\*,.*!.*->",
    ),
)


@cache
def group_of(name, signature=""):
    return next((group for group in GROUPS if group.fits(name.removeprefix("aten::"), signature)), None)


def reason(name):
    """Why Whittle lacks the operator, or None."""
    return group.title if (group := group_of(name)) else None

"""The operators of PyTorch's samples that Whittle lacks on purpose, as patterns of names, by reason."""

from fnmatch import fnmatchcase
from functools import cache

LEFT_OUT = {
    "Training": """*_backward* _batch_norm_with_update _ctc_loss rrelu_with_noise fractional_max_pool?d
        cosine_embedding_loss hinge_embedding_loss margin_ranking_loss multi_margin_loss multilabel_margin_loss*
        poisson_nll_loss triplet_margin_loss""",
    "Complex numbers": "_fft_* fft_*fft fft_*fft[2n] angle conj_physical isreal istft",
    "Matrix factorisations other than LU": """cholesky* geqrf lu_* _lu_with_info matrix_exp ormqr pinverse qr svd
        triangular_solve linalg_cholesky* linalg_cond *linalg_eig* linalg_householder_product linalg_ldl_* linalg_lstsq
        linalg_lu* linalg_matrix_exp linalg_matrix_rank linalg_pinv linalg_qr linalg_solve_triangular *linalg_svd*
        linalg_tensor* linalg_vander""",
    "Rare special functions": """frexp igamma* mvlgamma nextafter *polygamma special_airy_ai special_*bessel_*
        special_*_polynomial_* special_erfcx special_i0e special_i1* special_log_ndtr special_ndtri special_zeta""",
    "Rare statistics": """combinations corrcoef cov *trapezoid trapz gradient *histogram* nanquantile nonzero_static
        segment_reduce""",
    "Rare distributions": "cauchy_ geometric_ log_normal_",
    "Internal to PyTorch's compilers": "_chunk_cat _unsafe_masked_index*",
    "Bounds that are tensors": "logspace",
}


@cache
def reason(name):
    """Why Whittle lacks the operator, or None."""
    base = name.removeprefix("aten::").partition(".")[0]
    matches = (why for why, patterns in LEFT_OUT.items() if any(fnmatchcase(base, p) for p in patterns.split()))
    return next(matches, None)

"""Singular vectors and eigenvectors: their signs, and their accuracy for awkward matrices."""

import pytest
import torch

from tests.operators import harness, wire


def results(name, *args):
    answer = wire.call(name, args)
    assert not answer.error, answer.error
    return answer.results


def share_alike(ours, theirs):
    """The share of the matrices in which each column has PyTorch's sign."""
    return ((ours * theirs).sum(-2) > 0).all(-1).double().mean().item()


def noise(*shape, dtype):
    return torch.randn(shape, dtype=dtype, generator=torch.Generator().manual_seed(0))


# Rounding can decide how many steps LAPACK takes, and its other builds take other steps.
needs_mkl = pytest.mark.skipif(not torch.backends.mkl.is_available(), reason="the signs are those of MKL")


@needs_mkl
@pytest.mark.parametrize("dtype", harness.FLOATS)
@pytest.mark.parametrize(
    "shape", [(1, 1), (4, 1), (1, 4), (2, 2), (5, 4), (13, 9), (3, 3), (4, 3), (3, 4), (8, 3), (3, 8), (9, 9)]
)
def test_singular_vectors_mostly_have_pytorchs_signs(shape, dtype):
    matrices = noise(200, *shape, dtype=dtype)
    assert share_alike(results("aten::linalg_svd", matrices)[0], torch.linalg.svd(matrices)[0]) >= 0.9


@needs_mkl
@pytest.mark.parametrize("dtype", harness.FLOATS)
@pytest.mark.parametrize("half", "LU")
@pytest.mark.parametrize("order", [2, 3, 4, 9])
def test_eigenvectors_mostly_have_pytorchs_signs(order, half, dtype):
    matrices = noise(200, order, order, dtype=dtype)
    assert share_alike(results("aten::linalg_eigh", matrices, half)[1], torch.linalg.eigh(matrices, half)[1]) >= 0.9


def awkward_matrices(order, dtype):
    x = noise(order, order, dtype=dtype)
    grades = torch.logspace(0, -30, order, dtype=dtype)
    band = torch.ones(order - 1, dtype=dtype).diag(1)
    turn = torch.linalg.qr(x).Q
    yield from (x, x * grades, x * grades.flip(0)[:, None], x * grades * grades[:, None], x[:, :2] @ x[:2], turn)
    yield from (band, band + band.T, torch.ones_like(x), x.round(), x.relu().triu(2), turn * grades @ turn.T)


@pytest.mark.parametrize("dtype", harness.FLOATS)
@pytest.mark.parametrize("order", [3, 8, 40])
def test_awkward_matrices_are_factorized_to_rounding(order, dtype):
    def assert_near(got, want):
        assert (got - want).abs().max() <= 10 * order * torch.finfo(dtype).eps * want.abs().max()

    for matrix in awkward_matrices(order, dtype):
        u, values, vh = results("aten::linalg_svd", matrix)
        assert_near(u * values @ vh, matrix)
        for found in (values, *results("aten::linalg_svdvals", matrix)):
            assert_near(found, torch.linalg.svdvals(matrix.double()))
        values, vectors = results("aten::linalg_eigh", matrix)
        assert_near(vectors * values @ vectors.T, matrix.tril() + matrix.tril(-1).T)
        assert_near(values, torch.linalg.eigvalsh(matrix.double()))
        for turn in (u, vh, vectors):
            assert_near(turn @ turn.T, torch.eye(order))

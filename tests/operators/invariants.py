"""What the factors of a matrix have in common, whichever signs and bases were chosen for their vectors."""


def lifted(tensor):
    """Rounding is in proportion to the largest element, even in those that should be zero."""
    return tensor + 2 * tensor.abs().max() if tensor.numel() else tensor


def of_svd(u, values, vh):
    if u.dim() < 2:  # They were not asked for.
        return [lifted(values)]
    count = values.shape[-1]
    product = u[..., :count] * values[..., None, :] @ vh[..., :count, :]
    return [lifted(tensor) for tensor in (values, product, u.mT @ u, vh @ vh.mT)]


def of_eigh(values, vectors):
    return of_svd(vectors, values, vectors.mT if vectors.dim() >= 2 else vectors)


def of_qr(q, r):
    return [lifted(q @ r), lifted(q.mT @ q)]


INVARIANTS = {
    "aten::linalg_svd": of_svd,
    "aten::_linalg_svd": of_svd,
    "aten::svd": lambda u, values, v: of_svd(u, values, v.mT),
    "aten::linalg_eigh": of_eigh,
    "aten::_linalg_eigh": of_eigh,
}

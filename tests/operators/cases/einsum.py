import torch

from tests.operators.harness import HALVES, NUMBERS, case, refused, t

SIZES = {"b": 2, "h": 3, "i": 4, "j": 5, "k": 6, "l": 3, "A": 2, "o": 1, "z": 0}
EQUATIONS = [
    *("ij,jk->ik", "ij,jk->ki", "ij,jk", "jA,Ai", "bhij,bhkj->bhik", "bij,bjk->kbi", "bihj,bkhj->bhik"),
    *("ij,ij->ji", "ij,ij->", "i,j->ji", ",i->i", "ij,k->k", "ij,jk->k", "bi,kij,bj->bk", "ij,jk,kl->il"),
    *("ij->ji", "ji", "ii", "ii->i", "ijk->ki", "ij->", "iij,jk->ik"),
    *("io->i", "io,oj->ij", "iz,zj->ij", "zi,ij->zj"),
]
chain = [t(2, 3), t(3, 4), t(4, 5)]


def operands(equation):
    return [t(*(SIZES[label] for label in term)) for term in equation.partition("->")[0].split(",")]


CASES = [
    *(case("aten::einsum", equation, operands(equation), dtypes=[torch.int32]) for equation in EQUATIONS),
    case("aten::einsum", "bij,bjk->bik", operands("bij,bjk"), dtypes=NUMBERS + HALVES),
    case("aten::einsum", "... i j, ...jk -> ...ik", [t(2, 1, 4, 5), t(3, 5, 6)]),
    case("aten::einsum", "i...j,j", [t(4, 2, 3, 5), t(5)]),
    case("aten::einsum", "...i->i", [t(2, 3, 4)]),
    case("aten::einsum", "ij,jk->ik", [t(4, 1), t(5, 6)]),
    case("aten::einsum", "abcde,efghi->abfg", [t(2, 2, 2, 2, 3), t(3, 2, 2, 2, 2)]),
    case("aten::einsum", "i,j->ij", [t(3, dtype=torch.int32), t(4)]),
    case("aten::einsum", "ij,jk,kl->il", chain, path=[1, 2, 0, 1]),
    case("aten::tensordot", t(3, 4, 5), t(4, 3, 2), [1, 0], [0, -2], dtypes=NUMBERS + HALVES),
    case("aten::tensordot", t(3, 4), t(2), [], []),
    case("aten::tensordot", t(3, 4), t(3, 4), [0, 1], [0, 1]),
    case("aten::tensordot", t(3, 1), t(4, 2), [1], [0]),
    refused("aten::einsum", "ij,jk", chain, saying="3 operands"),
    refused("aten::einsum", "ij,jk", chain[:1], saying="1 operands"),
    refused("aten::einsum", "i$", [t(2)], saying="not an equation"),
    refused("aten::einsum", "ijk", chain[:1], saying="cannot have shape [2, 3]"),
    refused("aten::einsum", "ij,ij", chain[:2], saying="differs"),
    refused("aten::einsum", "ii", [t(1, 3)], saying="differs"),
    refused("aten::einsum", "ij->ii", chain[:1], saying="repeats"),
    refused("aten::einsum", "ij->k", chain[:1], saying="no operand"),
    refused("aten::einsum", "", [], saying="operands"),
    refused("aten::einsum", "ij,jk,kl", chain, path=[0, 3, 0, 1], saying="path"),
    refused("aten::tensordot", t(3, 4), t(5, 2), [1], [0], saying="4 and 5"),
    refused("aten::tensordot", t(3, 3), t(3, 3), [0, 0], [0, 1], saying="twice"),
]

import torch

from tests.operators.harness import FLOATS, HALVES, case, of_contiguous, refused, t

REDUCTIONS = (0, 1, 2)
x, y, weights = t(4, 5), t(4, 5), t(5).abs()
classes = torch.tensor([0, 4, 2, 2])
logs = t(6, 2, 5).log_softmax(2)
labels = torch.tensor([[1, 1, 3], [2, 4, 0]])


def cases_for(reduction):
    for op in ("mse_loss", "l1_loss", "smooth_l1_loss", "huber_loss", "soft_margin_loss"):
        yield case(f"aten::{op}", x, y, reduction, dtypes=FLOATS + HALVES)
    yield case("aten::huber_loss", x, y, reduction, 0.3)
    yield case("aten::binary_cross_entropy_with_logits", x * 30, y.sigmoid(), weights, weights + 1, reduction)
    yield case("aten::kl_div", x, y.relu(), reduction)
    yield case("aten::kl_div", x, y, reduction, log_target=True)
    for op in ("nll_loss", "nll_loss_forward"):
        yield case(f"aten::{op}", x, classes, weights, reduction, 2, dtypes=FLOATS)
    for op in ("nll_loss2d", "nll_loss2d_forward", "nll_loss_nd"):
        yield case(f"aten::{op}", t(1, 5, 2, 2), classes.view(1, 2, 2), None, reduction, 4)
    for target in (classes, y.softmax(1)):
        yield case("aten::cross_entropy_loss", x, target, weights, reduction, -100, 0.2)
    yield case("aten::ctc_loss.IntList", logs, labels, [3, 6], [3, 2], 0, reduction, True, dtypes=FLOATS)
    yield case("aten::ctc_loss.Tensor", logs, labels, classes[1:3], classes[2:], 0, reduction)


CASES = [
    *(test for reduction in REDUCTIONS for test in cases_for(reduction)),
    case("aten::binary_cross_entropy", x.sigmoid().round(decimals=1), y.sigmoid(), weights),
    refused("aten::binary_cross_entropy", x * 9, y.sigmoid(), saying="between 0 and 1"),
    refused("aten::mse_loss", x, y, 3, saying="no reduction 3"),
    refused("aten::nll_loss", x, classes + 1, saying="not one of the classes"),
    refused("aten::nll_loss", x, classes[:3], saying="shape [4]"),
    refused("aten::nll_loss", x, classes, t(4), saying="5 classes"),
    refused("aten::ctc_loss.IntList", logs, labels, [7, 6], [3, 2], saying="out of range"),
    refused("aten::ctc_loss.IntList", logs, labels + 1, [6, 6], [3, 2], saying="out of range"),
    refused("aten::ctc_loss.IntList", logs, labels, [6], [3, 2], saying="2 sequences"),
    # PyTorch's own kernel ignores the stride of labels that are not padded.
    case(
        "aten::ctc_loss.IntList",
        logs,
        labels.flatten()[:5],
        [6, 5],
        [3, 2],
        reference=of_contiguous(torch.ops.aten.ctc_loss),
    ),
]

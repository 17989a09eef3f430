"""One model of each of torchvision's families, and its detection helpers. Weights are seeded noise."""

from functools import partial
from typing import Any

import torch
import torchvision  # type: ignore[import-untyped]
from torch import Tensor, nn
from torchvision import ops

from benchmarks.models.entry import FORMS, Entry, noise

NO_BACKBONE = {"weights_backbone": None}
# The side of the image, and the builder's arguments.
FAMILIES: dict[str, tuple[int, dict[str, Any]]] = {
    "alexnet": (64, {}),
    "convnext_tiny": (32, {"stochastic_depth_prob": 0.1}),
    "densenet121": (32, {}),
    "efficientnet_b0": (64, {}),
    "efficientnet_v2_s": (64, {}),
    "googlenet": (64, {"init_weights": False, "transform_input": True}),
    "inception_v3": (107, {"init_weights": False, "transform_input": True, "aux_logits": False}),
    "maxvit_t": (64, {"input_size": (64, 64)}),
    "mnasnet0_5": (64, {}),
    "mobilenet_v2": (64, {}),
    "mobilenet_v3_small": (64, {}),
    "regnet_y_400mf": (64, {}),
    "resnet18": (64, {}),
    "resnext50_32x4d": (64, {}),
    "shufflenet_v2_x0_5": (64, {}),
    "squeezenet1_1": (64, {}),
    "swin_t": (64, {}),
    "swin_v2_t": (64, {}),
    "vgg11_bn": (32, {}),
    "vit_b_32": (64, {"image_size": 64}),
    "wide_resnet50_2": (64, {}),
    "deeplabv3_mobilenet_v3_large": (64, NO_BACKBONE),
    "fcn_resnet50": (32, NO_BACKBONE),
    "lraspp_mobilenet_v3_large": (64, NO_BACKBONE),
}


def images(side: int) -> tuple[Tensor]:
    return (torch.rand(1, 3, side, side) * 2 - 1,)


def fit_norm(norm: Any, inputs: tuple[Tensor]) -> None:
    """Keeps the signal's size. Exact statistics would make a deep random network chaotic."""
    power = inputs[0].square().mean()
    norm.running_var.uniform_(0.8, 1.2).mul_(power)
    norm.running_mean.normal_(std=0.1).mul_(power.sqrt())


def enliven(model: nn.Module, side: int) -> None:
    """As initialised, signals die out or meet a head of zeros, and any runtime would agree on the result."""
    with torch.no_grad():
        for parameter in model.parameters():
            if parameter.abs().max() < 1e-5:
                parameter.normal_(std=0.05)
        norms = [layer for layer in model.modules() if hasattr(layer, "running_var")]
        hooks = [norm.register_forward_pre_hook(fit_norm) for norm in norms]
        model.eval()(*images(side))
    for hook in hooks:
        hook.remove()


def build_family(name: str, side: int, arguments: dict[str, Any]) -> nn.Module:
    model: nn.Module
    if name == "maxvit_t":  # Its builder fixes the partition size, which must divide the last feature map.
        model = torchvision.models.MaxVit((side, side), 64, 2, [64, 128, 256, 512], [2, 2, 5, 2], 32, 0.2)
    else:
        model = torchvision.models.get_model(name, **arguments)
    enliven(model, side)
    return model


class Suppression(nn.Module):
    def forward(self, boxes: Tensor, scores: Tensor, labels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        boxes = ops.clip_boxes_to_image(boxes, (30, 30))
        large = ops.remove_small_boxes(boxes, 2.0)
        kept = ops.nms(boxes[large], scores[large], 0.3)
        return kept, boxes[large][kept], ops.nms(boxes + 40 * labels[:, None], scores, 0.3)


class BatchedSuppression(nn.Module):
    def forward(self, boxes: Tensor, scores: Tensor, labels: Tensor) -> Tensor:
        kept: Tensor = ops.batched_nms(boxes, scores, labels, 0.3)
        return kept


class BoxArithmetic(nn.Module):
    def forward(self, boxes: Tensor, scores: Tensor, labels: Tensor) -> list[Tensor]:
        centred = ops.box_convert(boxes, "xyxy", "cxcywh")
        overlaps = [
            ops.box_iou(boxes, boxes),
            ops.generalized_box_iou(boxes, boxes),
            ops.distance_box_iou(boxes, boxes),
        ]
        return overlaps + [ops.box_area(boxes), ops.box_convert(centred, "cxcywh", "xywh")]


class Regions(nn.Module):
    def __init__(self, pool: nn.Module) -> None:
        super().__init__()
        self.pool = pool

    def forward(self, features: Tensor, boxes: Tensor) -> Tensor:
        pooled: Tensor = self.pool(features, torch.cat([torch.zeros_like(boxes[:, :1]), boxes], 1))
        return pooled


def boxes() -> Tensor:
    corners = torch.rand(20, 2) * 24
    return torch.cat([corners, corners + 1 + torch.rand(20, 2) * 12], 1)


def detections() -> tuple[Tensor, ...]:
    return boxes(), torch.rand(20), torch.randint(3, (20,))


def regions() -> tuple[Tensor, ...]:
    return torch.randn(1, 8, 16, 16), boxes()


class Detector(nn.Module):
    """Scripted, it holds classes that a .ptl cannot."""

    def __init__(self) -> None:
        super().__init__()
        sizes = {"min_size": 128, "max_size": 160, "rpn_post_nms_top_n_test": 8, "rpn_score_thresh": 0.0}
        self.model = torchvision.models.get_model(
            "fasterrcnn_mobilenet_v3_large_fpn", num_classes=3, **NO_BACKBONE, **sizes
        )
        enliven(self.model.backbone, 128)

    def forward(self, image: Tensor) -> tuple[Tensor, ...]:
        return tuple(self.model([image])[0].values())


MODELS = {
    name: Entry(partial(build_family, name, side, arguments), partial(images, side))
    for name, (side, arguments) in FAMILIES.items()
} | {
    "nms": Entry(Suppression, detections),
    "batched_nms": Entry(BatchedSuppression, detections, FORMS[:4]),
    "box_arithmetic": Entry(BoxArithmetic, detections),
    "roi_align": Entry(lambda: Regions(ops.RoIAlign((3, 3), 0.5, 2, aligned=True)), regions),
    "roi_pool": Entry(lambda: Regions(ops.RoIPool((3, 3), 0.5)), regions),
    "deform_conv": Entry(lambda: ops.DeformConv2d(4, 6, 3, groups=2), noise((1, 4, 7, 7), (1, 18, 5, 5), (1, 9, 5, 5))),
    "faster_rcnn": Entry(Detector, lambda: (torch.rand(3, 96, 128),), ("trace",)),
}

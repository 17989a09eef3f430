"""Layers of torch.nn, quantized models, and torchvision's networks and transforms, in each form of TorchScript."""

import pytest
import torch
import torchvision
from torch import Tensor, nn
from torch.ao import quantization
from torch.nn.utils import rnn
from torch.utils.mobile_optimizer import optimize_for_mobile
from torchvision import transforms
from torchvision.models import detection

from tests.torchscript.support import assert_imports, save

torch.backends.quantized.engine = "qnnpack"


@pytest.fixture(autouse=True)
def _seed():
    torch.manual_seed(0)


class Packed(nn.Module):
    def __init__(self):
        super().__init__()
        self.lstm, self.gru = nn.LSTM(4, 5, 2, bidirectional=True), nn.GRU(10, 3)

    def forward(self, x: Tensor):
        packed = rnn.pack_padded_sequence(x, torch.tensor([2, 6, 4]), enforce_sorted=False)
        packed, state = self.lstm(packed)
        return rnn.pad_packed_sequence(self.gru(packed)[0]), state


def image_layers():
    return nn.Sequential(
        *(nn.Conv2d(3, 4, 3, padding=1, padding_mode="reflect"), nn.BatchNorm2d(4), nn.PReLU(), nn.MaxPool2d(2)),
        *(nn.Upsample(scale_factor=2, mode="bilinear"), nn.ConvTranspose2d(4, 4, 2), nn.GroupNorm(2, 4), nn.GELU()),
        *(nn.InstanceNorm2d(4), nn.LocalResponseNorm(2), nn.PixelShuffle(2), nn.AdaptiveAvgPool2d(3), nn.Flatten()),
        *(nn.Dropout(), nn.Linear(9, 4), nn.LayerNorm(4), nn.LogSoftmax(1)),
    )


LAYERS = {
    "image": (image_layers, [(2, 3, 8, 8)]),
    "transformer": (lambda: nn.Transformer(8, 2, 1, 1, 16, batch_first=True), [(2, 5, 8), (2, 3, 8)]),
    "attention": (lambda: nn.MultiheadAttention(8, 2, add_bias_kv=True), [(3, 2, 8)] * 3),
    "packed": (Packed, [(6, 3, 4)]),
}
FORMS = {
    "scripted": lambda model, _: torch.jit.script(model),
    "traced": lambda model, inputs: torch.jit.trace(model, inputs, check_trace=False),
    "frozen": lambda model, _: torch.jit.freeze(torch.jit.script(model)),
    "mobile": lambda model, _: optimize_for_mobile(torch.jit.script(model)),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", LAYERS)
def test_layers(name, form, tmp_path):
    make, shapes = LAYERS[name]
    inputs = tuple(map(torch.randn, shapes))
    assert_imports(save(FORMS[form](make().eval(), inputs), tmp_path / "m.pt"), inputs)


@pytest.mark.parametrize("form", FORMS)
def test_static_quantization(form, tmp_path):
    layers = nn.Conv2d(3, 4, 3), nn.ReLU(), nn.Flatten(), nn.Linear(16, 3)
    model, x = (
        nn.Sequential(quantization.QuantStub(), *layers, quantization.DeQuantStub()).eval(),
        torch.randn(2, 3, 4, 4),
    )
    model.qconfig = quantization.get_default_qconfig("qnnpack")
    quantization.prepare(model, inplace=True)(x)
    assert_imports(save(FORMS[form](quantization.convert(model), (x,)), tmp_path / "m.pt"), (x,))


@pytest.mark.parametrize("form", ["scripted", "frozen"])
def test_dynamic_quantization(form, tmp_path):
    model = quantization.quantize_dynamic(Packed().eval())
    assert_imports(save(FORMS[form](model, ()), tmp_path / "m.pt"), (torch.randn(6, 3, 4),))


def test_a_model_from_quantization_aware_training(tmp_path):
    model, x = nn.Sequential(quantization.QuantStub(), nn.Conv2d(3, 4, 3)), torch.randn(2, 3, 4, 4)
    model.qconfig = quantization.get_default_qat_qconfig("x86")
    quantization.prepare_qat(model, inplace=True)(x)
    assert_imports(save(FORMS["traced"](model.apply(quantization.disable_observer).eval(), x), tmp_path / "m.pt"), (x,))


def test_transforms(tmp_path):
    model = nn.Sequential(
        *(transforms.ConvertImageDtype(torch.float32), transforms.Resize([12]), transforms.CenterCrop(10)),
        *(transforms.Pad([1, 2], padding_mode="reflect"), transforms.GaussianBlur(3, (1.0, 1.0))),
        *(transforms.RandomRotation((30, 30), transforms.InterpolationMode.BILINEAR), transforms.RandomEqualize(0)),
        *(transforms.Normalize([0.4] * 3, [0.2] * 3), transforms.RandomHorizontalFlip(1), transforms.Grayscale()),
    )
    assert_imports(save(model, tmp_path / "m.pt"), (torch.randint(256, (3, 20, 30), dtype=torch.uint8),))


def calibrated(model, backbone, size):
    """With the default statistics, the output would hardly depend on the input."""
    for layer in model.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.momentum = 1.0
    with torch.no_grad():
        backbone.train()(torch.randn(4, 3, size, size))
    return model.eval()


CLASSIFIERS = {
    "googlenet": lambda: torchvision.models.googlenet(init_weights=False),
    "shufflenet": torchvision.models.shufflenet_v2_x0_5,
    "densenet": lambda: torchvision.models.DenseNet(4, (2, 2), 8),
    "swin": lambda: torchvision.models.SwinTransformer([4, 4], 8, [2, 1], [2, 2], [4, 4]),
    "lraspp": lambda: torchvision.models.segmentation.lraspp_mobilenet_v3_large(weights_backbone=None),
}


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_vision_networks(name, tmp_path):
    model = CLASSIFIERS[name]()
    assert_imports(save(calibrated(model, model, 64), tmp_path / "m.pt"), (torch.randn(1, 3, 64, 64),))


def pyramid():
    body = torchvision.models.resnet.ResNet(torchvision.models.resnet.BasicBlock, [1] * 4)
    layers = {"layer1": "0", "layer2": "1"}
    return detection.backbone_utils.BackboneWithFPN(body, layers, [64, 128], 32)


def anchors(ratios=(0.5, 1.0)):
    return detection.anchor_utils.AnchorGenerator(((8,), (16,), (32,)), (ratios,) * 3)


SIZES = {"num_classes": 3, "min_size": 48, "max_size": 64}
REGIONS = {"rpn_post_nms_top_n_test": 8, "box_detections_per_img": 4, "box_score_thresh": 0.0}


def retinanet():
    model = detection.RetinaNet(pyramid(), anchor_generator=anchors(), score_thresh=0.0, detections_per_img=4, **SIZES)
    # Untrained, its best scores differ by a few units in the last place, so rounding would decide which boxes it keeps.
    model.head.classification_head.cls_logits.weight.data *= 1000
    return model


DETECTORS = {
    "faster_rcnn": lambda: detection.FasterRCNN(pyramid(), rpn_anchor_generator=anchors(), **SIZES, **REGIONS),
    "mask_rcnn": lambda: detection.MaskRCNN(pyramid(), rpn_anchor_generator=anchors(), **SIZES, **REGIONS),
    "keypoint_rcnn": lambda: detection.KeypointRCNN(pyramid(), rpn_anchor_generator=anchors(), **SIZES, **REGIONS),
    "retinanet": retinanet,
    "fcos": lambda: detection.FCOS(
        pyramid(), anchor_generator=anchors((1.0,)), score_thresh=0.0, detections_per_img=4, **SIZES
    ),
    "ssdlite": lambda: detection.ssdlite320_mobilenet_v3_large(
        weights_backbone=None, num_classes=3, detections_per_img=4
    ),
}


@pytest.mark.parametrize("name", DETECTORS)
def test_detectors(name, tmp_path):
    model = DETECTORS[name]()
    assert_imports(save(calibrated(model, model.backbone, 64), tmp_path / "m.pt"), ([torch.rand(3, 40, 56)],))

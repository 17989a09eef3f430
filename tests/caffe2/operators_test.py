"""Each operator and form that the importer takes, against Caffe2 itself."""

import itertools
import re
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from tests.caffe2 import nets
from tests.caffe2.nets import CAFFE_POOLING, SAME, VALID
from tests.caffe2.support import arrays_in, assert_gives_answers, assert_matches_caffe2, model_in, whittle

CASES = {}
ORDERS = ["NCHW", "NHWC"]
STEP = 0.04
SCALE = {"Y_scale": STEP, "Y_zero_point": 110}


def case(name, build):
    CASES[f"{name}-{len(CASES)}"] = build


def make(net, operand):
    """A tuple is the shape of an input, and a list that of a weight. An array is an input, or in a list a weight."""
    if isinstance(operand, list):
        return net.weight(value=operand[0]) if isinstance(operand[0], np.ndarray) else net.weight(*operand)
    return net.input(*operand) if isinstance(operand, tuple) else net.input(value=operand)


def op(name, *operands, **arguments):
    case(name, lambda net: getattr(net, name)(*[make(net, operand) for operand in operands], **arguments))


def int8(name, *operands, **arguments):
    def build(net):
        inputs = [net.Int8Quantize(net.input(*each), **SCALE) for each in operands if isinstance(each, tuple)]
        for shape in (each for each in operands if isinstance(each, list)):
            inputs += net.int8_weights(shape, shape[-1 if name.endswith("Transpose") else 0], STEP)
        result = getattr(net, name)(*inputs, **{**SCALE, **arguments})
        return net.Int8Dequantize(result[0] if isinstance(result, tuple) else result)

    case(name, build)


def ints(*values, dtype=np.int32):
    return np.array(values, dtype)


def floats(*values):
    return np.array(values, np.float32)


def ordered(order, *shape):
    moved = shape if order == "NCHW" else (shape[0], *shape[2:], shape[1])
    return tuple(moved)


UNIT = np.linspace(0.1, 0.9, 6, dtype=np.float32).reshape(2, 3)
TRUTH = [np.array([True, True, False, False]), np.array([True, False, True, False])]
PADDINGS = [
    {},
    {"pad": 1},
    {"pad": 2},
    {"pads": [0, 1, 2, 0]},
    {"pad_t": 0, "pad_l": 0, "pad_b": 1, "pad_r": 1},
    {"legacy_pad": SAME},
    {"legacy_pad": VALID},
]

for order, stride, padding in itertools.product(ORDERS, [1, 2], PADDINGS):
    image, window = ordered(order, 2, 4, 8, 7), {"kernel": 3, "stride": stride, "order": order, **padding}
    op("Conv", image, list(ordered(order, 6, 2, 3, 3)), [6], group=2, **window)
    op("ConvTranspose", image, list(ordered(order, 4, 3, 3, 3)), [3], adj=stride - 1, **window)
    op("MaxPool", image, **window)
    op("AveragePool", image, **window)
    op("AveragePool", image, count_include_pad=1, **window)

for kernel, stride, pad in [(3, 2, 0), (3, 2, 1), (2, 2, 0), (2, 2, 1), (3, 3, 1), (4, 2, 1)]:
    window = {"kernel": kernel, "stride": stride, "pad": pad, "legacy_pad": CAFFE_POOLING}
    image = (1, 2, 8, 8) if stride + pad < kernel or pad == 0 else (1, 2, 7, 7)
    op("MaxPool", image, **window)
    op("AveragePool", image, **window)
    op("AveragePool", image, count_include_pad=1, **window)

for order in ORDERS:
    image = ordered(order, 2, 4, 5, 6)
    case("classifier", partial(nets.classifier, order=order))
    op("Conv", image, list(ordered(order, 3, 4, 1, 1)), kernel=1, stride=2, legacy_pad=SAME, order=order)
    op("Conv", image, list(ordered(order, 3, 4, 2, 2)), kernel=2, legacy_pad=SAME, order=order)
    op("Conv", image, list(ordered(order, 3, 4, 2, 3)), kernel_h=2, kernel_w=3, dilations=[2, 1], order=order)
    op("Conv1D", ordered(order, 2, 4, 9), list(ordered(order, 3, 4, 2)), [3], kernels=[2], pads=[1, 0], order=order)
    op("Conv3D", ordered(order, 1, 2, 4, 4, 5), list(ordered(order, 3, 2, 2, 2, 3)), kernels=[2, 2, 3], order=order)
    op("ConvRelu", image, list(ordered(order, 3, 4, 3, 3)), [3], kernel=3, order=order)
    op("ConvTranspose", image, list(ordered(order, 4, 3, 2, 2)), [6], kernel=2, stride=2, adj=1, group=2, order=order)
    for pool in "MaxPool", "AveragePool":
        op(pool, image, global_pooling=1, order=order)
        op(pool + "1D", ordered(order, 2, 3, 9), kernels=[3], strides=[2], pads=[1, 1], order=order)
        op(pool + "3D", ordered(order, 1, 2, 4, 5, 6), kernels=[2, 2, 3], strides=[2, 1, 2], order=order)
    op("LRN", image, size=3, alpha=0.3, beta=0.75, bias=2.0, order=order, outputs=2)
    op("SpatialBN", image, [4], [4], [4], [floats(1, 2, 3, 4)], is_test=1, order=order)
    op("InstanceNorm", image, [4], [4], order=order)
    op("GroupNorm", image, [4], [4], group=2, is_test=1, order=order)
    op("AffineChannel", image, [4], [4], order=order)
    op("PRelu", image, [4], order=order)
    op("PRelu", image, [1], order=order)
    op("ChannelShuffle", image, group=2, order=order)
    op("Concat", image, image, order=order, outputs=2)
    op("Split", image, order=order, outputs=2)
    op("Add", image, [4], broadcast=1, axis_str="C", order=order)
    op("ResizeNearest", image, width_scale=2.0, height_scale=3.0, order=order)
    op("ResizeNearest", image, width_scale=0.5, height_scale=1.4, order=order)
    op("RoIAlign", image, floats([1, 0.5, 1, 4, 3]), pooled_h=2, pooled_w=3, spatial_scale=0.9, order=order)
    for mode in "constant", "reflect", "edge":
        op("PadImage", image, pad_t=1, pad_l=2, pad_b=3, pad_r=0, mode=mode, value=1.5, order=order)

op("RoIPool", (2, 3, 8, 8), floats([1, 0, 1, 6, 7]), pooled_h=2, pooled_w=3, is_test=1)
op("UpsampleBilinear", (1, 2, 3, 4), width_scale=2.0, height_scale=1.5)
op("ResizeNearest", (1, 2, 3, 4), [floats(2, 3)])
op("NormalizePlanarYUV", (1, 3, 2, 2), [1, 3], [floats([1, 2, 3])])
op("FC", (2, 3, 4), [5, 12], [5])
op("FC", (2, 3, 4), [5, 1, 2, 2], [5], axis=2, axis_w=2)
op("FCTransposed", (2, 3), [3, 5], [5])
op("MatMul", (3, 2), (4, 3), trans_a=1, trans_b=1)
op("MatMul", (2, 3, 4), [4, 5], axis_a=2)
op("BatchMatMul", (2, 3, 4), (2, 5, 4), trans_b=1)
op("BatchMatMul", (2, 3, 4), (4, 5), broadcast=1)
op("LayerNorm", (2, 3, 4), outputs=3)
op("LayerNorm", (2, 3, 4), [4], [4], axis=-1, elementwise_affine=1, epsilon=0.1, outputs=3)
op("ElementwiseLinear", (2, 3), [3], [3])
for axis in 1, 2, -1:
    for name in "Softmax", "Normalize", "NormalizeL1", "ArgMax", "ArgMin":
        op(name, (2, 3, 4), axis=axis)
op("ArgMax", (2, 3), keepdims=0)
op("TopK", (2, 5), k=2, outputs=2)

for name in ["Acos", "Asin", "Log", "Log1p", "Reciprocal", "Rsqrt", "Sqrt"]:
    op(name, UNIT)
UNARY = """Abs Atan Ceil Cos Cosh Erf Exp Floor IsNaN Mish Negative Sigmoid Sign Sin Sinh Softplus Softsign Sqr
Swish Tan Tanh Relu Elu Selu LeakyRelu ThresholdedRelu ReluN Clip Gelu Scale HardSigmoid Copy Alias
CopyFromCPUInput EnsureCPUOutput FlattenToVec Transpose Shape"""
for name in UNARY.split():
    op(name, np.linspace(-7, 7, 24, dtype=np.float32).reshape(2, 3, 4))
for name in "Elu", "Selu", "LeakyRelu", "ThresholdedRelu", "HardSigmoid":
    op(name, (3, 4), alpha=0.3)
op("ReluN", (3, 4), n=0.5)
op("Clip", (3, 4), min=-0.2, max=0.4)
op("Gelu", (3, 4), fast_gelu=1)
op("Scale", (3, 4), scale=-2.5)
op("Pow", UNIT, exponent=1.5)
op("Pow", UNIT, (2, 3))
case("StopGradient", lambda net: net.StopGradient(x := net.Relu(net.input(3)), outputs=x))
op("Conv2D", (1, 2, 4, 4), [3, 2, 2, 2], kernel=2)
op("Dropout", (3, 4), is_test=1)
for to in 2, 5, 10, 13, "int32":
    op("Cast", (3, 4), to=to)
case("half", lambda net: net.HalfToFloat(net.FloatToHalf(net.input(3, 4))))
op("Not", TRUTH[0])
op("Where", TRUTH[0], (4,), (4,))
for name in "And", "Or", "Xor":
    op(name, *TRUTH)
for name in ["Add", "Sub", "Mul", "Div", "EQ", "NE", "LT", "LE", "GT", "GE"]:
    op(name, (2, 1, 4), (3, 1))
    op(name, ints(7, -7, 2), ints(2, 2, 2))
for name in "Sub", "Div":
    op(name, ints(7, -7, 2), [ints(2)], broadcast=1)
    op(name, (2, 3, 4, 5), (3, 4), broadcast=1, axis=1)
    op(name, (2, 3, 4, 5), [2], broadcast=1, axis=0)
    op(name, (2, 3, 4, 5), [4, 5], broadcast=1)
    op(name, (3,), [1, 1], broadcast=1)
for name in "Sum", "SumRelu", "Mean", "Max", "Min":
    op(name, (2, 3), (2, 3), [2, 3])
op("WeightedSum", (2, 3), [1], (2, 3), [1])
for kind in "Sum", "Mean", "Max", "Min":
    op("Reduce" + kind, (2, 3, 4))
    op("Reduce" + kind, (2, 3, 4), axes=[0, 2], keepdims=0)
for end, kind in itertools.product(["Front", "Back"], ["Sum", "Mean", "Max"]):
    op(f"Reduce{end}{kind}", (2, 3, 4), num_reduce_dim=2)
op("ReduceSum", ints([1, 2], [3, 4]), axes=[1])

op("Concat", (2, 3), (2, 1), [2, 2], axis=-1, outputs=2)
op("Concat", (2, 3), (2, 3), axis=1, add_axis=1, outputs=2)
op("DepthConcat", (2, 3), (2, 1), outputs=2)
op("DepthSplit", (2, 4), outputs=2)
op("Split", (2, 5), axis=1, split=[2, 3], outputs=2)
op("Split", (2, 5), ints(4, 1), axis=1, outputs=2)
op("Split", (2, 3), axis=0, add_axis=1, outputs=2)
op("Reshape", (2, 3, 4), shape=[0, -1, 2], outputs=2)
op("Reshape", (2, 3, 4), [ints(4, 0, -1, dtype=np.int64)], outputs=2)
op("Reshape", (2, 3, 4), ints(4, 0, -1), outputs=2)
op("ResizeLike", (2, 3), (3, 2))
for axis in range(4):
    op("Flatten", (2, 3, 4), axis=axis)
op("Squeeze", (1, 3, 1, 1), dims=[3, 0])
op("ExpandDims", (2, 3), dims=[3, 0])
op("NCHW2NHWC", (2, 3, 4, 5))
op("NHWC2NCHW", (2, 3, 4, 5))
op("Transpose", (2, 3, 4), axes=[1, 2, 0])
op("Slice", (2, 6), starts=[0, 1], ends=[-1, -2])
op("Slice", (2, 6), [ints(0, -4)], [ints(-1, 9)])
op("Shape", (2, 3, 4), axes=[2, 0])
op("Gather", [5, 3], ints([4, 0], [1, 1]))
op("Gather", (2, 5), ints(4, 0), axis=1)
op("BatchGather", (2, 5, 3), [ints(4, 0)])
op("Tile", (2, 3), tiles=2, axis=0)
op("Tile", (2, 3), [ints(3)], [ints(1)])
op("ConstantFill", (2, 3), value=1.5, extra_shape=[2])
op("ConstantFill", ints(2, 3, dtype=np.int64), value=7, input_as_shape=1)
op("ConstantFill", (2, 3), floats(4))
op("DiagonalFill", (3, 4), value=2.0)
op("RangeFill", (2, 3))
op("LengthsRangeFill", ints(2, 0, 3))

for name, arguments in {
    "GivenTensorFill": {"values": [1, 2, 3, 4], "dtype": 10},
    "GivenTensorDoubleFill": {"values": [1.5, 2.0, 3.0, 4.0]},
    "GivenTensorBoolFill": {"values": [True, False, False, True]},
    "GivenTensorInt16Fill": {"values": [1, -2, 3, 4]},
    "GivenTensorIntFill": {"values": [1, -2, 3, 4]},
    "GivenTensorInt64Fill": {"values": [1, -2, 3, 2**40]},
    "GivenTensorByteStringToUInt8Fill": {"values": [b"\x00\xff\x80a"]},
    "ConstantFill": {"value": 3, "dtype": 2},
    "Float16ConstantFill": {"value": 0.25},
    "DiagonalFill": {"value": 3.0},
    "RangeFill": {},
}.items():
    case(name, lambda net, n=name, a=arguments: [net.Relu(net.input(1)), net.Copy(net.fill(n, shape=[2, 2], **a))])


def bytes_as_weights(net):
    packed = net.init.GivenTensorStringFill([], 1, shape=[1], values=[bytes(range(0, 240, 20))])
    weight = net.fill("ByteWeightDequant", packed, min=-0.5, max=2.0, shape=[3, 4])
    return net.FC(net.input(2, 4), weight, net.fill("ConstantFill", shape=[3]))


def stylizer(net):
    mean = net.weight(value=floats(100, 110, 120))
    pixels = net.input(value=net.random.randint(0, 256, (1, 4, 5, 4)).astype(np.uint8))
    image = net.PackedInt8BGRANHWCToNCHWCStylizerPreprocess(pixels, mean, noise_std=0.0)
    return image, net.BRGNCHWCToPackedInt8BGRAStylizerDeprocess(net.Scale(image, scale=1.5), mean)


def mixed_orders(net):
    x = net.conv(net.NCHW2NHWC(net.input(1, 3, 4, 5)), 3, 4, 1, "NHWC")
    joined = [net.Concat(x, x, axis=axis, outputs=2)[0] for axis in (0, 1, 2, -1)]
    others = net.Mul(x, net.weight(5, 1)), net.Add(net.input(4), x), net.conv(x, 4, 2, 1), net.NCHW2NHWC(x)
    return [*joined, *others, net.NHWC2NCHW(x), net.Flatten(x), net.Softmax(x, axis=3)]


def read_before_and_after_a_write(net):
    x = net.conv(net.input(1, 3, 4, 5), 3, 4, 1)
    before = net.Copy(x)
    return before, net.Sub(net.Relu(x, outputs=x), before)


for model in bytes_as_weights, stylizer, mixed_orders, read_before_and_after_a_write:
    case(model.__name__, model)

case("Int8-net", nets.quantized)
IMAGE = (1, 6, 5, 4)
for name in "Int8Conv", "Int8ConvRelu":
    int8(name, IMAGE, [6, 3, 3, 2], kernel=3, pad=1, group=2, order="NHWC")
int8("Int8ConvTranspose", IMAGE, [4, 3, 3, 5], kernel=3, stride=2, pad=1, order="NHWC")
int8("Int8FC", IMAGE, [7, 120])
for name in "Int8MaxPool", "Int8MaxPoolRelu", "Int8AveragePool", "Int8AveragePoolRelu":
    int8(name, IMAGE, kernel=3, stride=2, pad=1, order="NHWC")
    int8(name, IMAGE, kernel=3, stride=2, pads=[0, 0, 1, 1], order="NHWC")
int8("Int8AveragePool", IMAGE, global_pooling=1, order="NHWC")
for name in "Int8Add", "Int8AddRelu", "Int8Sum", "Int8SumRelu":
    int8(name, IMAGE, IMAGE)
int8("Int8Concat", IMAGE, IMAGE, order="NHWC", outputs=2)
int8("Int8ChannelShuffle", IMAGE, group=2, kernel=1, order="NHWC")
int8("Int8Relu", IMAGE)
int8("Int8LeakyRelu", IMAGE, alpha=0.25)
int8("Int8Sigmoid", IMAGE, Y_scale=1 / 256, Y_zero_point=0)
int8("Int8Softmax", (2, 5), Y_scale=1 / 256, Y_zero_point=0)
int8("Int8Flatten", IMAGE)
int8("Int8Reshape", IMAGE, shape=[0, -1, 2], outputs=2)
int8("Int8Slice", IMAGE, starts=[0, 1, 0, 0], ends=[-1, 4, -1, -1])
int8("Int8ResizeNearest", IMAGE, width_scale=2.0, height_scale=2.0)
case(
    "Int8Transpose",
    lambda net: net.Int8Dequantize(net.Int8Transpose(net.Int8Quantize(net.input(2, 3), **SCALE), **SCALE)),
)


@pytest.mark.parametrize("name", CASES)
def test_matches_caffe2(name, tmp_path):
    net = nets.Net()
    net.save(CASES[name](net), tmp_path)
    step = 1 / 256 if name.startswith(("Int8Sigmoid", "Int8Softmax")) else STEP if name.startswith("Int8") else 0
    assert_matches_caffe2(tmp_path, tmp_path, step)


def test_reads_the_text_that_caffe2_prints(tmp_path):
    net = nets.Net()
    output = nets.classifier(net)
    net.save(output, tmp_path)
    init, predict = net.export(output)
    predict.device_option.device_type = predict.op[0].device_option.device_type = 0
    (tmp_path / "init.pbtxt").write_text(str(init))
    (tmp_path / "net.pbtxt").write_text(str(predict))
    assert_gives_answers([tmp_path / "net.pbtxt", f"--init_net={tmp_path / 'init.pbtxt'}"], tmp_path, tmp_path / "got")


RANDOM_FILLS = {
    "UniformFill": {"min": -2.0, "max": 5.0},
    "UniformIntFill": {"min": -2, "max": 5},
    "UniqueUniformFill": {"min": 10, "max": 30000},
    "Float16UniformFill": {"min": 1.0, "max": 2.0},
    "GaussianFill": {"mean": 3.0, "std": 2.0},
    "XavierFill": {},
    "MSRAFill": {},
}


@pytest.mark.parametrize("name", RANDOM_FILLS)
def test_random_fills_have_caffe2s_distributions(name, tmp_path):
    net = nets.Net()
    net.save([net.Copy(net.fill(name, shape=[200, 10, 10], **RANDOM_FILLS[name])), net.Relu(net.input(1))], tmp_path)
    whittle("run", *model_in(tmp_path), f"--inputs={tmp_path / 'in'}", f"--outputs={tmp_path / 'got'}")
    got, want = arrays_in(tmp_path / "got")[0], arrays_in(tmp_path / "out")[0]
    assert (got.dtype, got.shape) == (want.dtype, want.shape)
    ours, theirs = ([each.mean(), each.std(), *np.quantile(each, [0.05, 0.95])] for each in (got + 0.0, want + 0.0))
    np.testing.assert_allclose(ours, theirs, atol=0.1 * theirs[1])
    assert name != "UniqueUniformFill" or len(np.unique(got)) == got.size


def test_the_stylizers_noise_has_caffe2s_period_and_deviation(tmp_path):
    net = nets.Net()
    pixels, mean = net.input(value=np.zeros((1, 20, 30, 4), np.uint8)), net.weight(value=floats(0, 0, 0))
    net.save(net.PackedInt8BGRANHWCToNCHWCStylizerPreprocess(pixels, mean), tmp_path)
    whittle("run", *model_in(tmp_path), f"--inputs={tmp_path / 'in'}", f"--outputs={tmp_path / 'got'}")
    for side in "got", "out":
        noise = arrays_in(tmp_path / side)[0].transpose(0, 2, 3, 1).ravel()
        assert np.array_equal(noise[491:], noise[:-491]) and 8.5 < noise.std() < 11.5


def test_the_manual_lists_only_operators_that_are_tried():
    listed = set(re.findall(r"`([A-Z]\w+)`", Path("docs/caffe2.md").read_text().partition("## Operators")[2]))
    tried = {*RANDOM_FILLS}
    for build in CASES.values():
        net = nets.Net()
        tried |= {op.type for each in net.export(build(net)) for op in each.op}
    assert listed <= tried

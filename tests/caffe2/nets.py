"""Builds small Caffe2 models and has Caffe2 answer them. It needs the environment that has Caffe2."""

import numpy as np
from caffe2.python import core, workspace
from caffe2.python.predictor import mobile_exporter

SAME, VALID, CAFFE_POOLING = 2, 1, 3


class Net:
    """`net.Relu(x)` adds an operator to the predict net, and `net.init.XavierFill(...)` one to the init net."""

    def __init__(self):
        workspace.ResetWorkspace()
        self.random = np.random.RandomState(0)
        self.predict, self.init = core.Net("predict"), core.Net("init")
        self.inputs, self.weights = [], []

    def __getattr__(self, operator):
        def add(*inputs, outputs=1, **arguments):
            return getattr(self.predict, operator)(list(inputs), outputs, **arguments)

        return add

    def noise(self, *shape):
        return np.asarray(self.random.randn(*shape), np.float32)

    def input(self, *shape, value=None):
        self.inputs.append(self.noise(*shape) if value is None else value)
        return self.predict.AddExternalInput(f"input/{len(self.inputs)}")

    def weight(self, *shape, value=None):
        self.weights.append(f"weight{len(self.weights)}")
        workspace.FeedBlob(self.weights[-1], self.noise(*shape) if value is None else value)
        return self.predict.AddExternalInput(self.weights[-1])

    def positive(self, *shape):
        return self.weight(value=abs(self.noise(*shape)) + np.float32(0.5))

    def fill(self, operator, *inputs, **arguments):
        return self.predict.AddExternalInput(getattr(self.init, operator)(list(inputs), 1, **arguments))

    def conv(self, x, inputs, outputs, kernel, order="NCHW", operator="Conv", **arguments):
        fan = inputs // arguments.get("group", 1)
        shape = (outputs, fan, kernel, kernel) if order == "NCHW" else (outputs, kernel, kernel, fan)
        weight = self.weight(value=self.noise(*shape) / np.float32(kernel * fan**0.5))
        return getattr(self, operator)(x, weight, self.weight(outputs), kernel=kernel, order=order, **arguments)

    def norm(self, x, channels, **arguments):
        statistics = [self.weight(channels) for _ in range(3)] + [self.positive(channels)]
        return self.SpatialBN(x, *statistics, is_test=1, **arguments)

    def int8_weights(self, shape, outputs, input_scale):
        values = self.random.randint(0, 256, shape).astype(np.uint8).tobytes()
        weight = self.fill("Int8GivenTensorFill", shape=shape, values=values, Y_scale=0.002, Y_zero_point=120)
        sums = self.random.randint(-3000, 3000, outputs).tolist()
        return weight, self.fill("Int8GivenIntTensorFill", shape=[outputs], values=sums, Y_scale=0.002 * input_scale)

    def export(self, outputs):
        """Returns the init net and the predict net, as the mobile exporter writes them."""
        filled = [name for op in self.init.Proto().op for name in op.output]
        for name in filled:
            workspace.FeedBlob(name, np.zeros(1, np.float32))
        init, predict = mobile_exporter.Export(workspace, self.predict, self.weights + filled)
        ops = [*self.init.Proto().op, *(op for op in init.op if op.output[0] not in filled)]
        ops = [type(op).FromString(op.SerializeToString()) for op in ops]
        del init.op[:], predict.external_output[:]
        init.op.extend(ops)
        predict.external_output.extend(map(str, outputs if isinstance(outputs, (list, tuple)) else [outputs]))
        return init, predict

    def save(self, outputs, folder):
        """Writes init_net.pb, predict_net.pb, and Caffe2's answer as the folders `in` and `out`."""
        init, predict = (net.SerializeToString() for net in self.export(outputs))
        (folder / "init_net.pb").write_bytes(init)
        (folder / "predict_net.pb").write_bytes(predict)
        for side, arrays in {"in": self.inputs, "out": workspace.Predictor(init, predict).run(self.inputs)}.items():
            (folder / side).mkdir(exist_ok=True)
            for index, array in enumerate(arrays):
                np.save(folder / side / f"{index}.npy", array)


def classifier(net, order="NCHW"):
    """The parts of the model zoo's classifiers, from AlexNet to ShuffleNet."""
    x = net.input(*((2, 3, 22, 20) if order == "NCHW" else (2, 22, 20, 3)))
    channels = {"broadcast": 1, "axis": 1 if order == "NCHW" else 3}
    x = net.norm(net.conv(x, 3, 8, 3, order, stride=2), 8, order=order, epsilon=1e-3)
    x = net.Add(net.Mul(x, net.weight(8), **channels), net.weight(8), **channels)
    x = net.LRN(net.Relu(x, outputs=x), size=3, alpha=0.1, beta=0.75, order=order)
    x = net.MaxPool(x, kernel=3, stride=2, legacy_pad=CAFFE_POOLING, order=order)
    branch = net.ChannelShuffle(net.conv(x, 8, 8, 1, order, group=2), group=2, order=order, kernel=1)
    x = net.Sum(x, net.conv(branch, 8, 8, 3, order, pad=1, group=8), outputs=x)
    pooled = net.AveragePool(x, kernel=3, stride=2, pads=[0, 0, 1, 1], order=order)
    x, _ = net.Concat(pooled, net.conv(x, 8, 4, 3, order, stride=2, pads=[0, 0, 1, 1]), outputs=2, order=order)
    x = net.AveragePool(net.Dropout(x, outputs=2, is_test=1)[0], global_pooling=1, order=order)
    return net.Softmax(net.FC(x, net.weight(5, 12), net.weight(5)))


def quantized(net):
    """The parts of the model zoo's Int8 ResNet and MobileNet."""
    scale = {"Y_scale": 0.04, "Y_zero_point": 110}
    nhwc = {"order": "NHWC", **scale}
    x = net.Int8Quantize(net.NCHW2NHWC(net.input(1, 3, 17, 16)), **scale)
    x = net.Int8ConvRelu(x, *net.int8_weights([8, 3, 3, 3], 8, 0.04), kernel=3, stride=2, pads=[0, 0, 1, 1], **nhwc)
    x = net.Int8MaxPool(x, kernel=3, stride=2, pad=1, **nhwc)
    branch = net.Int8Conv(x, *net.int8_weights([8, 3, 3, 1], 8, 0.04), kernel=3, pad=1, group=8, **nhwc)
    x = net.Int8AveragePool(net.Int8SumRelu(x, branch, **scale), kernel=2, stride=2, **nhwc)
    return net.Int8Dequantize(net.Int8FC(x, *net.int8_weights([10, 32], 10, 0.04), **scale))

"""Writes the models in `samples`, with Caffe2's answers. From the repository's root:

$(tools/setup/conda_env.sh caffe2)/bin/python -m tests.caffe2.make_samples
"""

from functools import partial
from pathlib import Path

from tests.caffe2 import nets

MODELS = {"nchw": nets.classifier, "nhwc": partial(nets.classifier, order="NHWC"), "int8": nets.quantized}

for name, build in MODELS.items():
    folder = Path(__file__).parent / "samples" / name
    folder.mkdir(parents=True, exist_ok=True)
    net = nets.Net()
    net.save(build(net), folder)

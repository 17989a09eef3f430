"""Nothing in an archive is lost: its sample inputs, its extra files, or any of its programs."""

import collections
import dataclasses
import io
import subprocess
import zipfile

import pytest
import torch
from torch import nn
from torch.export import Dim
from torch.export.pt2_archive._package import package_pt2
from torch.utils import _pytree as pytree

from tests.optimizer.driver import OPTIMIZER, Outcome, assert_agree, module_of, optimize, run_on_whittle, try_optimize

torch.manual_seed(0)
rand = torch.randn


def assert_verified_on_its_sample(archive):
    done = try_optimize(archive, archive.with_suffix(".ptl"))
    assert done.returncode == 0 and "warning" not in done.stderr, done.stderr
    assert "runs: largest error" in done.stdout and "not verified" not in done.stdout


@pytest.mark.parametrize("dim", [Dim.DYNAMIC, Dim.AUTO, Dim.STATIC], ids=["dynamic", "auto", "static"])
def test_a_sample_that_export_has_marked(save, dim):
    assert_verified_on_its_sample(save(nn.Linear(3, 2), (rand(4, 3),), dynamic_shapes=[{0: dim}]))


@dataclasses.dataclass(slots=True)
class Slotted:
    value: torch.Tensor


torch.export.register_dataclass(Slotted, serialized_type_name="tests.Slotted")


@pytest.mark.parametrize("protocol", [2, 5])
def test_samples_in_pythons_other_containers(tmp_path, protocol):
    def forward(self, ordered, default, queue, slotted, weight):
        return ordered["a"] + default["b"] + queue[0] + slotted.value + weight

    weight = nn.Parameter(rand(2))
    weight.tags = {"any", b"thing"}
    inputs = (
        collections.OrderedDict(a=rand(2)),
        collections.defaultdict(list, b=rand(2)),
        collections.deque([rand(2)]),
        Slotted(rand(2)),
        weight,
    )
    program = torch.export.export(module_of(forward), inputs)
    torch.export.save(program, tmp_path / "model.pt2", pickle_protocol=protocol)
    assert_verified_on_its_sample(tmp_path / "model.pt2")


class Cache:
    def __init__(self, keys):
        self._keys = keys


pytree.register_pytree_node(
    Cache,
    lambda cache: ([cache._keys], ["keys"]),
    lambda values, _: Cache(*values),
    serialized_type_name="tests.Cache",
    flatten_with_keys_fn=lambda cache: ([(pytree.GetAttrKey("_keys"), cache._keys)], ["keys"]),
)


def test_a_sample_that_needs_python_is_reported_and_made_up(tmp_path):
    program = torch.export.export(module_of(lambda self, cache, n: cache._keys * n), (Cache(rand(2, 3)), 2))
    torch.export.save(program, tmp_path / "model.pt2")
    done = try_optimize(tmp_path / "model.pt2", tmp_path / "model.ptl")
    assert "warning: the sample inputs of forward cannot be read" in done.stderr and "Cache" in done.stderr
    assert "runs of made-up inputs" in done.stdout


def rewritten(archive, suffix, change):
    """A copy, in which `change` has made the record whose name has that end."""
    copy = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(archive)) as old, zipfile.ZipFile(copy, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if name.endswith(suffix) else old.read(name))
    return copy.getvalue()


@pytest.mark.parametrize(
    "damage", [lambda _: b"no zip", lambda sample: rewritten(sample, "data.pkl", lambda pickle: pickle[:-9])]
)
def test_a_damaged_sample_is_an_error(save, damage):
    archive = save(nn.ReLU(), (rand(2),))
    archive.write_bytes(rewritten(archive.read_bytes(), "sample_inputs/model.pt", damage))
    done = try_optimize(archive, archive.with_suffix(".ptl"))
    assert done.returncode == 1 and "cannot read the sample inputs" in done.stderr


def extra_files_of(path):
    with zipfile.ZipFile(path) as archive:
        return {
            name.split("/extra/", 1)[1]: archive.read(name).decode() for name in archive.namelist() if "/extra/" in name
        }


def test_extra_files_are_kept(save, tmp_path):
    files = {"labels.txt": "cat\ndog", "more/é.json": "{}", "empty": ""}
    once = optimize(save(nn.ReLU(), (rand(2),), extra_files=files), tmp_path / "once.ptl")
    assert extra_files_of(once) == extra_files_of(optimize(once, tmp_path / "twice.ptl")) == files


class Memory(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = nn.Linear(128, 128)
        self.register_buffer("cache", torch.zeros(2, 128))

    def write(self, x):
        self.cache[1] += self.layer(x)
        return self.cache.sum()

    def read(self, x):
        return self.layer(x) * self.cache


def method_of(model, name):
    return module_of(lambda self, x: getattr(self.model, name)(x), model=model)


def join(output, *words):
    return subprocess.run(
        [OPTIMIZER, f"--output={output}", "--verify_each_pass", *words], capture_output=True, text=True
    )


def assert_one_memory(path, model, write, read):
    methods, calls = [write, read, write, read], [(rand(128),) for _ in range(4)]
    with torch.no_grad():
        results = [step(*call) for step, call in zip([model.write, model.read] * 2, calls, strict=True)]
    expected = [Outcome(result=result, inputs=call) for result, call in zip(results, calls, strict=True)]
    assert_agree(run_on_whittle(path, calls, methods), expected, "joined")
    assert path.stat().st_size < 1.5 * model.layer.weight.nbytes


def test_joined_files_share_their_weights_and_state(save, tmp_path):
    model = Memory()
    write, read = (
        save(method_of(model, name), (rand(128),), name=name, extra_files={"same": "1", "own": name})
        for name in ("write", "read")
    )
    done = join(tmp_path / "out.ptl", "--method", f"store={write}", read)
    assert done.returncode == 0 and "not verified" not in done.stdout, done.stderr
    assert_one_memory(tmp_path / "out.ptl", model, "store", "forward")
    assert extra_files_of(tmp_path / "out.ptl") == {"same": "1", "own": "read", "store/own": "write"}
    assert "kept as store/own" in done.stderr


@pytest.mark.parametrize(
    "names, methods", [(("model", "read"), ("forward", "read")), (("write:v1.0", "2"), ("write_v1_0", "_2"))]
)
def test_each_program_of_an_archive_is_a_method(tmp_path, names, methods):
    model = Memory()
    programs = [torch.export.export(method_of(model, name), (rand(128),)) for name in ("write", "read")]
    package_pt2(tmp_path / "both.pt2", exported_programs=dict(zip(names, programs, strict=True)))
    assert_verified_on_its_sample(tmp_path / "both.pt2")
    assert_one_memory(tmp_path / "both.ptl", model, *methods)
    assert "has 2 programs" in join(tmp_path / "out.ptl", f"--method=one={tmp_path}/both.pt2").stderr


def test_weights_and_buffers_that_differ_stay_apart(save, tmp_path):
    first, second, x = Memory(), Memory(), rand(128)
    second.cache += 1
    write = save(method_of(first, "write"), (x,), name="write")
    read = save(method_of(second, "read"), (x,), name="read")
    done = join(tmp_path / "out.ptl", f"--method=write={write}", f"--method=read={read}")
    assert "do not share the buffer model.cache" in done.stderr and "model.layer" not in done.stderr
    outcomes = run_on_whittle(tmp_path / "out.ptl", [(x,), (x,)], ["write", "read"])
    torch.testing.assert_close([outcome.result for outcome in outcomes], [first.write(x), second.read(x)])


def test_what_cannot_be_joined(save, tmp_path):
    archive, output = save(nn.ReLU(), (rand(2),)), tmp_path / "out.ptl"
    lite = optimize(archive, tmp_path / "model.ptl")
    for words, message in [
        ([archive, f"--method=forward={archive}"], '"forward" is used twice'),
        ([f"--method=a.b={archive}"], "is not an identifier"),
        ([f"--method=__setstate__={archive}"], "is reserved"),
        ([f"--method={archive}"], "like encode=encoder.pt2"),
        ([lite, f"--method=other={archive}"], "model.ptl: only archives from torch.export.save"),
        ([], "required"),
    ]:
        done = join(output, *words)
        assert done.returncode != 0 and message in done.stderr and not output.exists()

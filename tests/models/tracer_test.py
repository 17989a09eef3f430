"""model_tracer: what it selects, what it says, and the files that it reads and writes."""

from pathlib import Path

import pytest
import torch
import yaml
from torch import Tensor, nn
from torchgen.selective_build.selector import SelectiveBuilder

from tests.models import samples
from tests.models.support import program, run, save

TRACER = program("MODEL_TRACER")
ROW = torch.ones(1, 3)


@pytest.fixture
def trace(tmp_path):
    def traced(*flags, models=(), code=0):
        """Returns the YAML's text, and what was printed."""
        output = tmp_path / "out.yaml"
        output.unlink(missing_ok=True)
        paths = [f"--model_input_path={','.join(map(str, models))}"] if models else []
        printed = run(TRACER, *paths, f"--build_yaml_path={output}", *flags, code=code).stderr
        assert output.exists() == (code == 0) and not list(tmp_path.glob("*partial*"))
        return output.read_text() if code == 0 else None, printed

    return traced


@pytest.fixture
def read(trace, tmp_path):
    def selected(content, code=0):
        (tmp_path / "given.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
        return trace(f"--selected_ops={tmp_path}/given.yaml", code=code)

    return selected


def linked(text):
    return {name for name, entry in yaml.safe_load(text)["operators"].items() if "linked" in entry["debug_info"]}


def kernel(text, name):
    return yaml.safe_load(text)["kernel_metadata"].get(name, [])


def test_writes_pytorchs_format(trace, tmp_path):
    text, _ = trace(models=[save(samples.Simple(), tmp_path / "simple.ptl", (ROW,))])
    builder = SelectiveBuilder.from_yaml_str(text)
    arithmetic = {"aten::add.Tensor", "aten::mul.Scalar", "aten::sub.Tensor"}
    for_bundled_inputs = {"aten::__getitem__.t", "aten::_set_item.str", "aten::len.t"}
    assert {name for name, op in builder.operators.items() if op.is_root_operator} == arithmetic | for_bundled_inputs
    assert list(builder.operators) == sorted(builder.operators)
    assert builder.kernel_metadata["add"] == ["Float"]
    assert linked(text) == arithmetic


def test_an_empty_kernel_list_is_a_mapping(trace):
    text, _ = trace("--extra_ops=aten::add.int")
    assert "kernel_metadata: {}" in text and SelectiveBuilder.from_yaml_str(text).operators


def test_custom_classes_are_listed_and_read_back(trace, read, tmp_path):
    model = save(samples.convolutional(), tmp_path / "mobile.ptl", mobile=True)
    text, _ = trace("--input_dims=1,2,5,5", models=[model])
    assert SelectiveBuilder.from_yaml_str(text).custom_classes == {"Conv2dOpContext", "LinearOpContext"}
    assert read(text)[0] == text


def test_the_first_format_still_reads(read):
    text, _ = read(Path("tests/models/format_1.yaml").read_text())
    assert linked(text) == {"aten::add.Tensor", "aten::mul.Scalar", "prepacked::linear_clamp_run"}
    assert kernel(text, "add") == ["Float", "Long"] and "LinearOpContext" in text and "aten::len.t" in text


class Lacking(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return torch.linalg.eig(torch.linalg.ldl_factor(x)[0])[0]

    @torch.jit.export
    def other(self, x: Tensor) -> Tensor:
        return torch.linalg.eigvals(x)


@pytest.mark.parametrize("flags", [[], ["--input_dims=2,2"]])
def test_lacked_operators_fail_with_their_methods(trace, tmp_path, flags):
    _, printed = trace(*flags, models=[save(Lacking(), tmp_path / "lacking.ptl")], code=1)
    for use in ("aten::linalg_ldl_factor", "aten::linalg_eig, in forward", "aten::linalg_eigvals, in other"):
        assert use in printed


class RarelyLacking(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        if self.training:
            x = torch.linalg.eigvals(x)
        return torch.linalg.eig(x)[0] if x.dim() == 5 else x


def test_a_lacked_operator_that_need_not_run_is_name_only(trace, tmp_path):
    text, printed = trace(models=[save(RarelyLacking(), tmp_path / "rare.ptl", (ROW,))])
    assert {"aten::linalg_eig", "aten::linalg_eigvals"} <= set(yaml.safe_load(text)["operators"]) - linked(text)
    assert "warning: Whittle does not implement aten::linalg_eig" in printed and "eigvals" not in printed


def test_says_which_code_did_not_run(trace, tmp_path):
    model = save(samples.Branches(), tmp_path / "branches.ptl")
    text, printed = trace("--input_dims=1,0", models=[model])
    assert "a loop body of forward did not run (aten::tanh); it is kept" in printed
    assert "a branch of forward did not run (aten::relu)" in printed
    assert "the method second did not run" in printed
    assert "no example shows the dtype of input 0 of second" in printed
    assert kernel(text, "tanh") == ["Float"] and kernel(text, "sigmoid") == ["Double", "Float"]
    assert "aten::tanh" not in linked(trace("--input_dims=1,0", "--dtypes=traced", models=[model])[0])


class Cached(nn.Module):
    """A later call sees the attribute that an earlier one wrote, in a list that it changes."""

    def __init__(self):
        super().__init__()
        self.items = [torch.ones(1)]
        self.warm = False

    def forward(self, x: Tensor) -> Tensor:
        result = torch.neg(self.items[-1]) if self.warm else x
        alias = self.items
        alias.append(x.to(torch.int16))
        self.warm = True
        return result


def test_safe_follows_state_and_aliases(trace, tmp_path):
    text, _ = trace(models=[save(Cached(), tmp_path / "cached.ptl", (ROW,))])
    assert kernel(text, "neg") == ["Float", "Short"]


def test_dtypes_modes_and_static_selection(trace, tmp_path):
    model = save(samples.Product(), tmp_path / "product.ptl")
    assert kernel(trace("--input_dims=2", "--input_types=int32", models=[model])[0], "mul") == ["Int"]
    everything = kernel(trace("--input_dims=2", "--dtypes=all", models=[model])[0], "mul")
    static, printed = trace(models=[model])
    assert len(everything) == 8 and kernel(static, "mul") == everything and "no inputs" in printed


def test_merging_keeps_every_dtype_in_either_order(trace, read, tmp_path):
    models = [save(samples.Product(), tmp_path / f"{t}.ptl", (ROW.to(t),)) for t in (torch.int32, torch.int64)]
    together, _ = trace(models=models)
    assert kernel(together, "mul") == ["Int", "Long"] and trace(models=models[::-1])[0] == together
    first, second = (trace(models=[model])[0] for model in models)
    assert read(first + second)[0] == read(second + first)[0] == read(f"{first}---\n{second}")[0] == together


PYTORCHS = """# From PyTorch's tracer.
operators:
  aten::mul.Tensor:
    is_root_operator: true  # It ran.
    include_all_overloads: false
  aten::_local_scalar_dense: {is_root_operator: false}
kernel_metadata:
  mul_cpu: [Int]
  mul_cpu: [Double, QUInt8]
custom_classes: []
"""
EXECUTORCHS = """operators:
  aten::mul.out: {include_all_overloads: false, is_root_operator: true}
kernel_metadata: []
et_kernel_metadata:
  aten::mul.out:
  - v1/2;0,1|2;0,1|2;0,1
"""
SAVED_AS = {
    "plain": str.encode,
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_reads_other_tools_files(read, form):
    text, _ = read(SAVED_AS[form](PYTORCHS))
    assert "aten::mul.Tensor" in linked(text) and not {"aten::mul.Scalar", "aten::_local_scalar_dense"} & linked(text)
    assert kernel(text, "mul") == ["Byte", "Double", "Float", "Int"]  # QUInt8 is worked on as Byte or as Float.
    text, _ = read(SAVED_AS[form](EXECUTORCHS))
    assert "aten::mul.Tensor" in linked(text) and "Short" in kernel(text, "mul") and "Int" not in kernel(text, "mul")
    lists = ["- aten::relu\n- aten::add.Tensor\n", "# Mine\naten::relu\n\naten::add.Tensor # too\n"]
    as_yaml, as_lines = (read(SAVED_AS[form](content))[0] for content in lists)
    assert as_yaml == as_lines and {"aten::relu", "aten::add.Tensor"} <= linked(as_yaml)


@pytest.mark.parametrize(
    "content, expected",
    [
        ("", "empty"),
        ("operators: [\n", "line 2"),
        ("operators:\n\taten::relu:\n\t\tis_root_operator: true\n", "not tabs"),
        ("operator:\n  aten::relu:\n", 'line 1: unknown key "operator"'),
        ("- aten::relu\n- relu\n", 'line 2: "relu" is not an operator'),
        ("kernel_metadata: {add: [Flaot]}\n", '"Flaot" is not a dtype'),
        ("debug_info: [whittle format 2]\n", "upgrade Whittle"),
        ("debug_info: [whitle format 1]\n", "the nearest is whittle format"),
        ("build_features: [deflat]\n", "the nearest is deflate"),
        ("build_features: [ZIP64]\n", "the nearest is zip64"),
        ("build_feature: [deflate]\n", "the nearest is build_features"),
        ("operators: {aten::relu: {is_root_operater: false}}\n", "the nearest is is_root_operator"),
        ("operators: {aten::relu: {is_used_for_training: flase}}\n", "true or false"),
        ("operators: {aten::relu: {debug_info: [linkd]}}\n", "the nearest is linked"),
        ("operators: {aten::add.Tensor: {debug_info: [linked, kernal add Long]}}\n", "the nearest is kernel"),
        ("kernel_metadata: {add: [Float33]}\n", "the nearest is float32"),
        ("et_kernel_metadata: {aten::add.out: [defualt]}\n", "the nearest is default"),
        ("custom_classes: [Conv2dOpContxt]\n", "the nearest is Conv2dOpContext"),
        (
            "operators: {aten::add.Tensor: {debug_info: [linked, kernel add Float]}}\n"
            "kernel_metadata: {ad: [Long]}\ndebug_info: [whittle format 1]\n",
            'line 2: unknown kernel "ad"; the nearest is add',
        ),
    ],
)
def test_bad_selections(read, content, expected):
    _, printed = read(content, code=1)
    assert "given.yaml" in printed and expected in printed


@pytest.mark.parametrize(
    "flags, expected",
    [
        (["--input_dims=1x3"], '"1x3", which is not a size'),
        (["--input_dims=3", "--input_types=flaot"], "float32"),
        (["--input_dims=3;3", "--input_types=int64"], "2 shapes"),
        (["--input_dims=3;3"], "given 2 inputs"),
        (["--extra_ops=aten::rleu"], "aten::rleu"),
        (["--extra_ops=aten.sofmax.int"], "did you mean aten::softmax.int?"),
        (["--build_features=flatbufer"], "the nearest is flatbuffer"),
    ],
)
def test_bad_flags(trace, tmp_path, flags, expected):
    assert expected in trace(*flags, models=[save(samples.Simple(), tmp_path / "simple.ptl")], code=1)[1]


def test_what_only_pytorch_has_is_a_warning(read):
    text, printed = read(
        "operators: {aten::relu: {name: aten::relu, debug_info: [model1@v100]}, aten::linalg_eig: {}}\n"
        "kernel_metadata: {relu_cpu: [Float, ComplexFloat, Float8_e4m3fn]}\n"
        "build_features: [MOBILE_PROFILER]\ncustom_classes: [Conv3dPackedParamsBase, SentencePiece]\n"
    )
    assert "aten::relu" in linked(text)
    assert all(name in printed for name in ("aten::linalg_eig", "MOBILE_PROFILER", "SentencePiece"))


@pytest.mark.parametrize(
    "spelling, name",
    [
        ("aten::relu.default", "aten::relu"),
        ("aten.relu.default", "aten::relu"),
        ("torch.ops.aten.relu.default", "aten::relu"),
        ("torch.ops.aten.relu", "aten::relu"),
        ("aten.add.Tensor", "aten::add.Tensor"),
    ],
)
def test_spellings_of_an_operator(trace, read, spelling, name):
    assert trace(f"--extra_ops={spelling}")[0] == trace(f"--extra_ops={name}")[0]
    for form in ("%s\n", "- %s\n", "operators:\n  %s: {include_all_overloads: false}\n"):
        text, printed = read(form % spelling)
        assert text == read(form % name)[0] and name in linked(text) and not printed


class WithHelper(nn.Module):
    def _helper(self, x: Tensor) -> Tensor:
        return x * x

    def forward(self, x: Tensor) -> Tensor:
        return self._helper(x)


def test_a_private_method_gets_the_traced_dtypes(trace, tmp_path):
    assert kernel(trace(models=[save(WithHelper(), tmp_path / "helper.ptl", (ROW,))])[0], "mul") == ["Float"]

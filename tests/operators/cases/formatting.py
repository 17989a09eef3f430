import torch

from tests.operators.harness import case, refused


def percent(text, *values):
    """Python cannot call a variadic operator, so it goes through TorchScript."""
    return torch.jit.CompilationUnit(f"def f():\n  return {text!r} % {values!r}\n").f()


def braces(text, *values):
    return torch.jit.CompilationUnit(f"def f():\n  return {text!r}.format({repr(values)[1:-1]})\n").f()


CASES = [
    case("aten::format", "{} of {}: {x} {}{", 1, [2.5, 3.0], "é", reference=braces),
    case("aten::format", "", reference=braces),
    case("aten::percentFormat", "%d%% %i %s %f %e %E %c%c", 3, -2.7, [1], 2, 0.5, 1e9, 65, "b", reference=percent),
    case("prim::Print", "printed", 1, reference=lambda *values: None),
    case("aten::_print", "printed", reference=lambda text: None),
    *(case("aten::Int.str", text) for text in ("42", " -7")),
    *(case("aten::Float.str", text) for text in ("2.5", "-1e3", "inf")),
    *(case(f"aten::{op}", number) for op in ("bin", "oct", "hex") for number in (0, 250, -37)),
    refused("aten::format", "{} {}", 1, saying="too few"),
    refused("aten::format", 1, saying="needs a str"),
    refused("aten::percentFormat", "%d", 1, 2, saying="too many"),
    *(refused("aten::percentFormat", text, 1, saying="cannot format") for text in ("%n", "%")),
    *(refused("aten::Int.str", text, saying="not a valid int") for text in ("", "1.5", "9" * 30)),
    refused("aten::Float.str", "1x", saying="not a valid float"),
]

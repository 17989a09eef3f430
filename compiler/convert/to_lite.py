"""Converts a full TorchScript file to the lite interpreter's format.

This is the only part of Whittle that calls PyTorch. `lite_model` runs it as a file, and
`whittle convert` carries a copy, so it imports nothing of the project.
"""

import os
import sys
import warnings
import zipfile
from pathlib import Path
from typing import Any

HOW_TO_SAVE = "save the model with torch.jit.script(model).save(path)"


class ConversionError(Exception):
    pass


def records_of(model: Path) -> set[str]:
    """The names in the archive, without its top folder."""
    try:
        with zipfile.ZipFile(model) as archive:
            return {name.split("/", 1)[-1] for name in archive.namelist()}
    except zipfile.BadZipFile:
        raise ConversionError(f"this is not a TorchScript archive, or it is cut off; {HOW_TO_SAVE}") from None


def load_script_module(model: Path) -> Any:
    try:
        import torch
    except (ImportError, OSError) as error:
        raise ConversionError(
            f"converting needs PyTorch, and {sys.executable} cannot import it ({error}); "
            "run `pip install torch`, choose another Python with --python, or use the lite_model rule"
        ) from None
    try:
        return torch.jit.load(str(model), map_location="cpu")
    except RuntimeError as error:
        if "torchvision::" not in str(error):
            raise
    # Importing torchvision registers its operators. It is slow, so only models that need it pay.
    __import__("torchvision")
    return torch.jit.load(str(model), map_location="cpu")


def lite_bytes(model: Path) -> bytes:
    records = records_of(model)
    if "bytecode.pkl" in records:
        return model.read_bytes()
    if records & {"archive_format", "serialized_exported_program.json"}:
        raise ConversionError("this is a torch.export archive (.pt2); give it to optimized_model or whittle optimize")
    if "constants.pkl" not in records:
        raise ConversionError(f"this archive has no TorchScript code, as with torch.save; {HOW_TO_SAVE}")
    try:
        module = load_script_module(model)
        if getattr(module, "training", False):
            print(f"warning: {model} was saved in training mode; call model.eval() before saving", file=sys.stderr)
        return bytes(module._save_to_buffer_for_lite_interpreter())
    except (RuntimeError, ImportError) as error:
        raise ConversionError(f"PyTorch cannot convert it: {str(error).strip()}") from None


def replace_file(path: Path, contents: bytes) -> None:
    """After a failure, the file is as it was."""
    partial = path.with_name(f"{path.name}.{os.getpid()}.partial")
    try:
        partial.write_bytes(contents)
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        partial.unlink(missing_ok=True)


def main(model: Path, output: Path) -> int:
    warnings.simplefilter("ignore")  # PyTorch warns that TorchScript is deprecated.
    try:
        replace_file(output, lite_bytes(model))
    except ConversionError as error:
        print(f"{model}: {error}", file=sys.stderr)
        return 1
    except OSError as error:
        print(f"{error.filename}: {error.strerror}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2])))

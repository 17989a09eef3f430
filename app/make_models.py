"""Makes the demo's two models beside this file.

Needs torch and scikit-learn. The digits are scikit-learn's copy of "Optical Recognition of
Handwritten Digits" by E. Alpaydin and C. Kaynak (UCI Machine Learning Repository, CC BY 4.0).
"""

import io
from pathlib import Path

import torch
from sklearn.datasets import load_digits  # type: ignore[import-not-found]
from torch import Tensor, nn
from torch.utils.bundled_inputs import bundle_inputs, bundle_large_tensor

HERE = Path(__file__).resolve().parent
HELD_OUT = 297


class Simple(nn.Module):
    """14 * x, by way of three operators."""

    def forward(self, x: Tensor) -> Tensor:
        return (x + x * 2.0) * 5.0 - x


class Digits(nn.Module):
    """Takes [N, 1, 8, 8] pixels from 0 (paper) to 1 (ink), and gives each digit's probability."""

    def __init__(self) -> None:
        super().__init__()
        self.scores = nn.Sequential(
            nn.Conv2d(1, 16, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten(), nn.Linear(256, 10)
        )

    def forward(self, pixels: Tensor) -> Tensor:
        return torch.softmax(self.scores(pixels), 1)


def train(images: Tensor, labels: Tensor) -> Digits:
    model = Digits()
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
    for _ in range(1500):
        batch = torch.randint(len(images), (64,))
        # Half the batch is black and white, like the demo's drawings.
        pixels = images[batch]
        pixels[:32] = (pixels[:32] > 0.25 + 0.5 * torch.rand(32, 1, 1, 1)).float()
        optimizer.zero_grad()
        torch.autograd.backward(nn.functional.cross_entropy(model.scores(pixels), labels[batch]))
        optimizer.step()
    return model.eval()


def save(model: nn.Module, example: Tensor, name: str) -> None:
    scripted = bundle_inputs(torch.jit.script(model), [(bundle_large_tensor(example.clone()),)])
    saved = scripted._save_to_buffer_for_lite_interpreter()
    reader = torch._C.PyTorchFileReader(io.BytesIO(saved))
    writer = torch._C.PyTorchFileWriter(str(HERE / name))
    for record in sorted(reader.get_all_records()):
        # Debug records hold the paths of the machine that made the file; the writer adds the others itself.
        if not record.endswith((".debug_pkl", "byteorder", "serialization_id")):
            data = reader.get_record(record)
            writer.write_record(record, data, len(data))
    writer.write_end_of_file()


def main() -> None:
    torch.manual_seed(0)
    save(Simple().eval(), torch.ones(3, 6), "simple.ptl")
    data = load_digits()
    images = torch.tensor(data.images, dtype=torch.float32).unsqueeze(1) / 16
    labels = torch.tensor(data.target)
    model = train(images[:-HELD_OUT], labels[:-HELD_OUT])
    right = model(images[-HELD_OUT:]).argmax(1) == labels[-HELD_OUT:]
    print(f"digits: {int(right.sum())} of {HELD_OUT} held-out images are right")
    save(model, images[:1], "digits.ptl")


if __name__ == "__main__":
    main()

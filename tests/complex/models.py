"""Small models of the kinds that use complex values. Each is a module and the shape of its input."""

import math

import torch
from torch import Tensor, nn


class LogMel(nn.Module):
    def __init__(self):
        super().__init__()
        self.window, self.bank = nn.Buffer(torch.hann_window(40)), nn.Buffer(torch.rand(21, 4))

    def forward(self, x: Tensor) -> Tensor:
        spectra = torch.stft(x, 40, 16, window=self.window, return_complex=True)
        return (spectra[..., :-1].abs().pow(2.0).mT @ self.bank).clamp(min=1e-10).log10()


class Denoiser(nn.Module):
    """Masks a spectrogram, with an n_fft that has a prime factor above 5."""

    def __init__(self):
        super().__init__()
        self.window, self.mask = nn.Buffer(torch.hann_window(14)), nn.Conv1d(8, 8, 1)

    def forward(self, x: Tensor) -> Tensor:
        spectra = torch.stft(x, 14, 4, window=self.window, return_complex=True)
        masked = torch.polar(spectra.abs() * self.mask(spectra.real).sigmoid(), spectra.angle())
        return torch.istft(masked + 0.5 * spectra * 1j, 14, 4, window=self.window, length=x.size(1))


class Rotary(nn.Module):
    def __init__(self):
        super().__init__()
        angles = torch.outer(torch.arange(16.0), torch.tensor([1.0, 0.1, 0.01]))
        self.turns = nn.Buffer(torch.polar(torch.ones_like(angles), angles))

    def forward(self, x: Tensor) -> Tensor:
        pairs = torch.view_as_complex(x.float().reshape(x.size(0), x.size(1), -1, 2))
        return torch.view_as_real(pairs * self.turns[: x.size(1)]).flatten(2).type_as(x)


class FourierLayer(nn.Module):
    def __init__(self):
        super().__init__()
        self.weight = nn.Parameter(torch.randn(2, 3, 2, 2, dtype=torch.complex64))

    def forward(self, x: Tensor) -> Tensor:
        spectrum = torch.fft.rfft2(x)
        mixed = torch.zeros(x.size(0), 3, x.size(2), spectrum.size(3), dtype=torch.complex64)
        mixed[:, :, :2, :2] = torch.einsum("bixy,ioxy->boxy", spectrum[:, :, :2, :2], self.weight)
        return torch.fft.irfft2(mixed, s=[x.size(2), x.size(3)])


class Correlation(nn.Module):
    """In double precision, with a complex result."""

    def __init__(self):
        super().__init__()
        self.kernel = nn.Buffer(torch.randn(5, dtype=torch.complex128))

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        length = 2 * x.size(1)
        product = torch.fft.fft(x.double(), length) * torch.fft.fft(self.kernel, length).conj()
        delay = torch.exp(-2j * math.pi * torch.fft.fftfreq(length, dtype=torch.float64))
        lags = torch.fft.fftshift(torch.fft.ifft(product * delay * 2 + 1), 1)
        return lags.t().reshape(-1), torch.cat([lags.conj().imag, lags.real])


class Beamformer(nn.Module):
    """Mixes the channels of each frequency with weights from the inverse of their covariance."""

    def forward(self, x: Tensor) -> Tensor:
        spectra = torch.fft.rfft(x).permute(2, 0, 1)
        covariances = spectra @ spectra.mH + 4 * torch.eye(x.size(0))
        weights = torch.linalg.pinv(covariances) @ spectra[:, :, :1]
        return torch.fft.irfft((weights.mH @ spectra).squeeze(1).t())


class Decibels(nn.Module):
    """Real arithmetic only, whose operators share their names with those for complex numbers."""

    def forward(self, x: Tensor) -> Tensor:
        return 10.0 * torch.log10(x * x + 1) - 2 * x


class Casts(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        spectrum = torch.fft.rfft(x).to(torch.complex64)
        return (spectrum.to(torch.complex128) * (1 - 2j)).type_as(spectrum).imag


MODELS = {
    "log_mel": (LogMel, (2, 200)),
    "denoiser": (Denoiser, (1, 50)),
    "rotary": (Rotary, (2, 5, 6)),
    "fourier_layer": (FourierLayer, (2, 2, 6, 7)),
    "correlation": (Correlation, (2, 7)),
    "beamformer": (Beamformer, (3, 5, 8)),
    "decibels": (Decibels, (2, 3)),
    "casts": (Casts, (2, 6)),
}

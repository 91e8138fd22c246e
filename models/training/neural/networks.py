"""The three networks. Each takes BGR images as floats from 0 to 255, channels first.

They are plain convolutions because those run fastest as 8-bit integers on a CPU.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from platewatch.pipeline.neural.ctc import BLANK
from platewatch.pipeline.neural.inputs import READER_VIEW, REFINER_VIEW, PlateView

STEPS_PER_ROW = READER_VIEW.size[0] // 4
TEMPERATURE = 1.08
"""Training leaves the reader a little surer of badly blurred plates than it should be."""


class Network(nn.Module):
    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        raise NotImplementedError

    def as_chances(self, first: Tensor, second: Tensor) -> tuple[Tensor, Tensor]:
        """The outputs as they ship, with logits turned into probabilities."""
        return first, second.sigmoid()


class FinderNetwork(Network):
    """For each cell: the logit that a plate is centred near it, and that plate's box in cells."""

    def __init__(self) -> None:
        super().__init__()
        self.detail = nn.Sequential(
            nn.Conv2d(3, 32, 4, stride=4, bias=False), nn.BatchNorm2d(32), nn.ReLU(),
            _convolution(32, 48, 2), _Residual(48), _convolution(48, 80, 2), _Residual(80),
        )  # fmt: skip
        self.context = nn.Sequential(
            _convolution(80, 96, 2),
            _Residual(96),
            nn.Conv2d(96, 80, 1),
            nn.Upsample(scale_factor=2),
        )
        self.mix = _convolution(80, 64)
        self.head = nn.Conv2d(64, 5, 1)

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        detail = self.detail(images)
        cells = self.head(self.mix(detail + self.context(detail))).float()
        return cells[:, 0] - 4, cells[:, 1:]  # nearly every cell is empty

    def as_chances(self, first: Tensor, second: Tensor) -> tuple[Tensor, Tensor]:
        return first.sigmoid(), second


class RefinerNetwork(Network):
    """A plate's corners in the view's pixels, and the logit that it is a plate."""

    def __init__(self) -> None:
        super().__init__()
        self.features = nn.Sequential(
            _convolution(3, 16, 2), _convolution(16, 48, 2), _convolution(48, 48),
            _convolution(48, 64, 2), _Residual(64), _convolution(64, 96, 2), _convolution(96, 48),
        )  # fmt: skip
        self.head = nn.Sequential(nn.Flatten(), nn.Linear(48 * 4 * 6, 96), nn.ReLU())
        self.outputs = nn.Linear(96, 9)

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        summary = self.head(self.features(_standardised(images)))
        with torch.autocast(images.device.type, enabled=False):  # corners need every bit
            outputs = self.outputs(summary.float())
        shifts = (outputs[:, :8].view(-1, 4, 2) / 4).tanh() * 20
        return plate_corners_in(REFINER_VIEW, images) + shifts, outputs[:, 8]


class ReaderNetwork(Network):
    """CTC logits for an upper row and then the main one, and the logit of a whole plate."""

    def __init__(self, width: int = 192) -> None:
        super().__init__()
        self.features = nn.Sequential(
            _convolution(3, 32, 2), _convolution(32, 48), _convolution(48, 96, 2), _Residual(96),
            _convolution(96, 128, (2, 1)), _Residual(128), _Residual(128),
            _convolution(128, 160, (2, 1)), nn.Conv2d(160, width, (3, 1)),
        )  # fmt: skip
        self.places = nn.Parameter(torch.randn(STEPS_PER_ROW, width) * 0.2)
        self.context = nn.Sequential(_Attention(width), _Attention(width), nn.LayerNorm(width))
        self.rows = nn.Linear(width, 2 * (BLANK + 1))
        self.whole = nn.Linear(width, 1)

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        columns = self.features(_standardised(images)).flatten(2).transpose(1, 2)
        columns = self.context(columns + self.places)
        steps = torch.cat(self.rows(columns).chunk(2, dim=2), dim=1)
        return steps.float(), self.whole(columns.mean(dim=1))[:, 0].float()

    def as_chances(self, first: Tensor, second: Tensor) -> tuple[Tensor, Tensor]:
        return (first / TEMPERATURE).softmax(dim=2), second.sigmoid()


def plate_corners_in(view: PlateView, like: Tensor) -> Tensor:
    (width, height), (side, above) = view.size, view.margin
    left, top = width * side, height * above
    right, bottom = width - left, height - top
    corners = torch.tensor([[left, top], [right, top], [right, bottom], [left, bottom]])
    return corners.to(like.device, non_blocking=True)


class _Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.change = nn.Sequential(_convolution(width, width), _convolution(width, width)[:-1])

    def forward(self, features: Tensor) -> Tensor:
        return functional.relu(features + self.change(features))


class _Attention(nn.Module):
    """Lets each column see the whole plate: its typeface, its layout, where its number is."""

    def __init__(self, width: int, heads: int = 4) -> None:
        super().__init__()
        self.heads = heads
        self.project = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.merge = nn.Linear(width, width)
        self.think = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width)
        )

    def forward(self, columns: Tensor) -> Tensor:
        projected = self.project(columns).unflatten(2, (3 * self.heads, -1)).transpose(1, 2)
        heard = functional.scaled_dot_product_attention(*projected.chunk(3, dim=1))
        columns = columns + self.merge(heard.transpose(1, 2).flatten(2))
        return torch.add(columns, self.think(columns))


def _convolution(inputs: int, outputs: int, stride: int | tuple[int, int] = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, 3, stride, padding=1, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())


def _standardised(images: Tensor) -> Tensor:
    """A dark or hazy plate gets the contrast of a clear one."""
    centred = images - images.mean(dim=(1, 2, 3), keepdim=True)
    return centred / (centred.abs().mean(dim=(1, 2, 3), keepdim=True) + 2)

"""What the notebooks explain the method with: source code, a diagram, a live loss curve and a model's choices."""

import inspect
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
import seaborn as sns
import torch
from IPython.display import DisplayHandle, Markdown
from matplotlib.figure import Figure

from nrpd_utils.core.example import Example
from nrpd_utils.model.encoding import training_batch
from nrpd_utils.model.generator import ProgramGenerator
from nrpd_utils.model.hardware import choose_hardware
from nrpd_utils.model.options import RESERVED
from nrpd_utils.model.prediction import predict
from nrpd_utils.report.figures import BLUE, finish


def source(*functions: Callable[..., Any]) -> Markdown:
    """Return the functions' source as it stands in the package, for a notebook to show."""
    code = "\n\n".join(inspect.cleandoc(f"\n{inspect.getsource(function)}") for function in functions)
    return Markdown(f"From `{functions[0].__module__}`:\n\n```python\n{code}\n```")


def diagram(boxes: Mapping[str, tuple[float, float, str]], arrows: Sequence[str], caption: str) -> Figure:
    """Return a diagram. Each box has a title, a column, a row and a text, and each arrow is `title > title`."""
    columns = 1 + max(x for x, _, _ in boxes.values())
    rows = 1 + max(y for _, y, _ in boxes.values())
    figure, axes = plt.subplots(figsize=(10, 0.5 + 1.15 * rows), layout="constrained")
    style = {"boxstyle": "round,pad=0.5", "fc": "0.95", "ec": "0.6"}
    drawn = {
        title: axes.text(x, y, f"{title}\n{text}", ha="center", va="center", fontsize=9.5, bbox=style, linespacing=1.4)
        for title, (x, y, text) in boxes.items()
    }
    for arrow in arrows:
        start, end = (drawn[title] for title in arrow.split(" > "))
        ends = {"arrowstyle": "->", "patchA": start.get_bbox_patch(), "patchB": end.get_bbox_patch()}
        axes.annotate("", end.get_position(), start.get_position(), arrowprops=ends, zorder=4)
    axes.set(xlim=(-0.5, columns - 0.5), ylim=(rows - 0.5, -0.5))
    axes.axis("off")
    return finish(figure, caption)


class LiveLoss:
    """A `watch` for `train`, which redraws the loss curve every few seconds. Call `draw` once more at the end."""

    def __init__(self, caption: str) -> None:
        self.caption = caption
        self.losses: dict[int, float] = {}
        self.drawn_at = 0.0
        self.handle = DisplayHandle()

    def __call__(self, examples: int, loss: float) -> None:
        self.losses[examples] = loss
        if time.monotonic() > self.drawn_at + 3:
            self.draw()

    def draw(self) -> None:
        figure, axes = plt.subplots(figsize=(7, 2.8), layout="constrained")
        axes.plot(list(self.losses), list(self.losses.values()), color=BLUE, marker=".")
        axes.set(xlabel="Examples seen", ylabel="Loss for each choice", xlim=(0, None), ylim=(0, None))
        sns.despine(figure)
        put_on_screen = self.handle.update if self.drawn_at else self.handle.display
        put_on_screen(finish(figure, self.caption))
        self.drawn_at = time.monotonic()


@torch.no_grad()
def choices(model: ProgramGenerator, example: Example) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return, for each symbol that a model writes, the attention of `s` over the tokens and each option's chance."""
    (program,) = predict(model, [example], choose_hardware("cpu", "fp32"))
    (encoded,) = model.encode([replace(example, program=program)])
    batch = training_batch([encoded], model.pad_id)
    memory = model.memory(batch)
    written = [token for token in program.tokens() if token != ")"]
    tokens = model.tokenizer.convert_ids_to_tokens(list(encoded.ids))
    options = [*RESERVED, *(pointer.operand for pointer in encoded.pointers)]
    chances = pd.DataFrame(model.decoder.beliefs(memory, batch)[0].numpy(), written, options)
    is_shown = [at >= len(RESERVED) or most > 0.02 for at, most in enumerate(chances.max())]
    attention = pd.DataFrame(model.decoder.attention(memory, batch)[0, :, 1].numpy(), written, tokens)
    return attention, chances.loc[:, is_shown]


def choices_figure(model: ProgramGenerator, example: Example, caption: str) -> Figure:
    """Return `choices` as two heat maps, with a row for each symbol written."""
    attention, chances = choices(model, example)
    figure, panels = plt.subplots(2, figsize=(11, 3 + 0.42 * len(chances)), layout="constrained")
    titles = {"Where it looks": attention, "What it could choose": chances}
    for axes, (title, frame) in zip(panels, titles.items(), strict=True):
        sns.heatmap(frame, ax=axes, cmap="Blues", vmin=0, xticklabels=True, yticklabels=True, cbar_kws={"pad": 0.01})
        axes.set_title(title, loc="left", fontsize=10)
        axes.tick_params(labelsize=8.5, length=0)
        axes.tick_params(axis="x", rotation=90)
        axes.tick_params(axis="y", rotation=0)
    return finish(figure, caption)

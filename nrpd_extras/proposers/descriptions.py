"""A Hugging Face chat model that proposes descriptions for `guided`, as the setting `guided_proposer` asks."""

from collections import defaultdict

from nrpd_extras.guided.frozen.axes import Axis, axes_of
from nrpd_extras.proposers.local import LocalModel
from nrpd_utils.core.table import Table

MAX_HEADERS, BEAMS = 60, 3
_TASK = (
    "Write the calculation that answers the question, using only the row names, numbers, brackets and + - * /. "
    "Repeat a row's name to use it in two columns. Reply with the calculation alone."
)
# Model-written.
_SHOWN = (
    ("wages; rent; total costs", "2023; 2022", "by what percentage did rent grow in 2023?", "(rent - rent) / rent"),
    ("guests; beds; staff", "june; july", "how many guests were there for each bed in july?", "guests / beds"),
    ("sales; refunds; tax", "2021; 2020", "what was the change in refunds from 2020 to 2021?", "refunds - refunds"),
    ("oak; pine; all trees", "north; south", "what share of the trees in the north are pine?", "pine / all trees"),
)


def _prompt(rows: str, columns: str, question: str) -> str:
    return f"{_TASK}\nRows: {rows}\nColumns: {columns}\nQuestion: {question}"


def _headers(axis: Axis) -> str:
    return "; ".join(list(axis.headers.values())[:MAX_HEADERS])


def _messages(question: str, table: Table) -> list[dict[str, str]]:
    """Return a conversation of worked examples that ends with this question."""
    messages = []
    for rows, columns, shown_question, description in _SHOWN:
        messages.append({"role": "user", "content": _prompt(rows, columns, shown_question)})
        messages.append({"role": "assistant", "content": description})
    axes = axes_of(table)
    messages.append({"role": "user", "content": _prompt(_headers(axes.rows), _headers(axes.columns), question)})
    return messages


class ChatProposer:
    """A chat model that writes descriptions. It sees the headers and the question, and never a cell."""

    def __init__(self, name: str, device: str = "auto") -> None:
        self.local = LocalModel(name, device)

    def __call__(self, question: str, table: Table) -> dict[str, float]:
        """Return the descriptions that a beam search finds, each with its probability."""
        given = self.local.encoded(_messages(question, table))
        written = self.local.model.generate(
            **given,
            max_new_tokens=60,
            do_sample=False,
            num_beams=BEAMS,
            num_return_sequences=BEAMS,
            length_penalty=0.0,
            output_scores=True,
            return_dict_in_generate=True,
            pad_token_id=self.local.tokenizer.eos_token_id,
        )
        prompt_length = given["input_ids"].shape[1]
        texts = self.local.tokenizer.batch_decode(written.sequences[:, prompt_length:], skip_special_tokens=True)
        proposed: dict[str, float] = defaultdict(float)
        for text, chance in zip(texts, written.sequences_scores.exp().tolist(), strict=True):
            first_line = text.strip().split("\n")[0]
            proposed[first_line.strip("`. ")] += chance
        return dict(proposed)

"""Any Hugging Face chat model as the proposer of descriptions."""

from collections import defaultdict

import torch
from transformers import AutoModelForCausalLM

from nrpd_extras.guided.frozen.axes import axes_of
from nrpd_utils.core.errors import SettingsError
from nrpd_utils.core.table import Table
from nrpd_utils.model.encoder import from_hub, load_tokenizer
from nrpd_utils.model.hardware import choose_device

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


class ChatProposer:
    """It sees the headers and the question, never a cell. What it writes is parsed like anyone's description."""

    def __init__(self, name: str, device: str = "auto") -> None:
        self.tokenizer = load_tokenizer(name, "proposer")
        if not self.tokenizer.chat_template:
            raise SettingsError(f"{name} has no chat template. Choose a chat model, often named -Instruct.")
        self.model = from_hub(AutoModelForCausalLM, name, "proposer", use_safetensors=True, dtype=torch.float32)
        self.model.to(choose_device(device)).eval()

    def __call__(self, question: str, table: Table) -> dict[str, float]:
        axes, messages = axes_of(table), []
        for *asked, description in _SHOWN:
            messages += [{"role": "user", "content": _prompt(*asked)}, {"role": "assistant", "content": description}]
        rows, columns = ("; ".join(list(axis.headers.values())[:MAX_HEADERS]) for axis in (axes.rows, axes.columns))
        messages.append({"role": "user", "content": _prompt(rows, columns, question)})
        given = self.tokenizer.apply_chat_template(
            messages, add_generation_prompt=True, return_tensors="pt", return_dict=True
        )
        written = self.model.generate(
            **given.to(self.model.device),
            max_new_tokens=60,
            do_sample=False,
            num_beams=BEAMS,
            num_return_sequences=BEAMS,
            length_penalty=0.0,
            output_scores=True,
            return_dict_in_generate=True,
            pad_token_id=self.tokenizer.eos_token_id,
        )
        texts = self.tokenizer.batch_decode(
            written.sequences[:, given["input_ids"].shape[1] :], skip_special_tokens=True
        )
        proposed: dict[str, float] = defaultdict(float)
        for text, chance in zip(texts, written.sequences_scores.exp().tolist(), strict=True):
            proposed[text.strip().split("\n")[0].strip("`. ")] += chance
        return dict(proposed)

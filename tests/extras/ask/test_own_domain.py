import json
import shutil

from conftest import ROOT

import nrpd_utils as nrpd
from nrpd_extras.ask.labelled_questions import read_own
from nrpd_utils.model.encoding import training_batch
from nrpd_utils.model.generator import ProgramGenerator

NESTS, QUESTIONS = ROOT / "examples" / "nests", ROOT / "examples" / "nest_questions.csv"


def test_training_teaches_the_jargon_and_gives_a_folder_that_opens(cli, tmp_path):
    status, out, _ = cli("train", NESTS, QUESTIONS, "--out", tmp_path / "m", "--generated", 400, "--json")
    report = json.loads(out)
    assert (status, report["trained_on"], report["held_out"]) == (0, 63, 21)
    assert report == json.loads((tmp_path / "m" / "report.json").read_text())
    assert report["accuracy"]["after"]["without"] > report["accuracy"]["before"]["without"]
    status, out, _ = cli("ask", NESTS / "alder_carr.csv", "eggs laid in 2021", "--model", tmp_path / "m", "--json")
    assert json.loads(out)["value"] == nrpd.read_table(NESTS / "alder_carr.csv").to_frame().loc["eggs laid", "2021"]
    assert "nothing is overwritten" in cli("train", NESTS, QUESTIONS, "--out", tmp_path / "m")[2]


def test_the_program_generator_learns_in_pretraining_and_again_from_the_questions(tmp_path, monkeypatch):
    """The encoder is tiny and random, so learning shows in the loss on the user's programs, and not yet in accuracy."""
    whole, losses = ProgramGenerator.from_encoder, []
    (tmp_path / "q.csv").write_text("".join(QUESTIONS.read_text().splitlines(keepends=True)[:9]))
    examples = [item.example for item in read_own(NESTS, tmp_path / "q.csv", {})[1]]

    def loss(model):
        return model.eval()(training_batch(model.encode(examples), model.pad_id)).item()

    def watched(model, *arguments, **options):
        losses.append(loss(model))
        return nrpd.train(model, *arguments, **options)

    monkeypatch.setattr(ProgramGenerator, "from_encoder", lambda name, config, seed: whole(name, config, 1, 32))
    monkeypatch.setattr("nrpd_extras.ask.training.train", watched)
    report = nrpd.train_on_own(NESTS, tmp_path / "q.csv", tmp_path / "m", "nrpd", generated=400)
    assert (report.trained_on, report.held_out) == (6, 2)
    untrained, pretrained = losses
    assert pretrained < 0.95 * untrained
    assert loss(nrpd.Reasoner.load(tmp_path / "m").generator) < 0.95 * pretrained


def test_every_faulty_line_is_listed_at_once(cli, tmp_path):
    tables = shutil.copytree(NESTS, tmp_path / "tables")
    (tables / "broken.csv").write_text("no table here")
    lines = [
        "table,question,formula",
        "alder_carr,Fine in 2021?,eggs laid / nests found",
        "nowhere.csv,In 2021?,eggs laid",
        "",
        "alder_carr.csv,In 2021?,ostriches / eggs laid",
        "alder_carr.csv,In 1990?,eggs laid",
        "alder_carr.csv,In 2021?,",
        "alder_carr.csv,In 2021?,divide(123456, 7)",
        'alder_carr.csv,In 2021?,"divide(123456, 7)"',
    ]
    (tmp_path / "q.csv").write_text("\n".join(lines))
    status, _, err = cli("train", tables, tmp_path / "q.csv", "--out", tmp_path / "m")
    assert status == 2
    causes = {3: "is not in", 5: "'ostriches'", 6: "'1990'", 7: "no formula", 8: "4 fields", 9: "123456 is in no cell"}
    _, table_fault, *faults = err.splitlines()
    assert "broken.csv" in table_fault
    for fault, (line, words) in zip(faults, causes.items(), strict=True):
        assert fault.startswith(f"line {line}: ")
        assert words in fault
    assert not (tmp_path / "m").exists()


def test_a_formula_may_be_pinned_plain_or_a_program_whichever_way_the_table_runs(tmp_path):
    (tmp_path / "t").mkdir()
    (tmp_path / "t" / "down.csv").write_text("year,Eggs,Nests\n2021,90,10\n2022,(120),15\n")
    formulas = ("eggs[2022] / nests[2022]", "eggs / nests", '"divide(-120, 15)"')
    (tmp_path / "q.csv").write_text("table,question,formula\n" + "".join(f"down,In 2022?,{f}\n" for f in formulas))
    _, labelled = read_own(tmp_path / "t", tmp_path / "q.csv", {})
    assert {(item.description, str(item.example.program), item.example.answer) for item in labelled} == {
        ("Eggs / Nests", "divide(-120, 15)", -8)
    }


def test_a_split_column_chooses_the_held_out_questions(tmp_path):
    header, *lines = QUESTIONS.read_text().splitlines()[:9]
    marked = [f"{line},{'Test' if number < 5 else ''}" for number, line in enumerate(lines)]
    (tmp_path / "q.csv").write_text("\n".join([f"{header},split", *marked]))
    report = nrpd.train_on_own(NESTS, tmp_path / "q.csv", tmp_path / "m", generated=30)
    assert (report.trained_on, report.held_out) == (3, 5)

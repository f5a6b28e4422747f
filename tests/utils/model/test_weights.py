"""The shipped models are those of their records, and work by name."""

from conftest import ROOT

import nrpd_utils as nrpd
from nrpd_utils.core.files import read_json
from nrpd_utils.model.storing import shipped_models
from nrpd_utils.paper import TEST_IDS, at_random, rename
from nrpd_utils.study import SHOWCASE, token_pool, trained_generator


def test_each_is_small_has_a_card_and_is_as_accurate_as_its_full_weights():
    paths = [*ROOT.glob("figures/reference/runs/*.json"), *ROOT.glob("figures/reference/kept/runs/*.json")]
    records = [read_json(path) for path in paths]
    assert shipped_models().keys() == {"pretrained", "nrpd", "whole_page"}
    for folder in shipped_models().values():
        assert sum(path.stat().st_size for path in folder.iterdir()) < 15e6
        assert "## Limits" in (folder / "README.md").read_text()
        digest = read_json(folder / "config.json")["weights_digest"]
        (record,) = (record for record in records if record.get("packed", {}).get("weights") == digest)
        assert record["packed"]["dev_program_accuracy"] > record["dev"]["program_accuracy"] - 0.5


def test_pretrained_follows_a_description_over_any_headers():
    settings = nrpd.open_study("laptop", pretrain_weights="pretrained").settings
    pool = token_pool(settings.encoder, TEST_IDS)
    examples = [SHOWCASE[0], *(rename(SHOWCASE[0], at_random(pool, str(seed))) for seed in range(9))]
    assert nrpd.evaluate(trained_generator(settings)[0], examples).program_accuracy >= 90


def test_the_name_works_where_a_folder_does(cli):
    nrpd.open_study("laptop", pretrain_weights="pretrained").check_settings()
    table, question = ROOT / "examples" / "costs.xlsx", "How much did rent grow from 2022 to 2023?"
    status, out, _ = cli("ask", table, question, "--model", "pretrained")
    assert (status, "value: 0.608" in out, "(rule)" in out) == (0, True, True)


def test_nrpd_answers_as_people_word_it(cli):
    table, question = ROOT / "examples" / "costs.xlsx", "How much did rent grow from 2022 to 2023?"
    assert nrpd.evaluate(nrpd.ProgramGenerator.from_pretrained("nrpd"), SHOWCASE[:1]).program_accuracy == 100
    assert "value: 0.608" in cli("ask", table, question, "--model", "nrpd")[1]

"""The records of the methods beyond the paper."""

from dataclasses import replace

from nrpd_utils.study.domain import WEIGHTS_ALONE
from nrpd_utils.study.methods import DESCJARGON, PAPER_METHODS, Method

GUIDED_VERSION = 2  # Raise a method's version when the same settings and data would train or test it another way.
RULE_VERSION = 11
PAGE_VERSION = 1
RETESTED = "retested_"
LOAD_GUIDED = "nrpd_extras.guided.model:Guided.from_pretrained"

NEW_TESTS = ("finqa", "finqa_reworded", "finqa_shortened", "finqa_wrong", "tatqa", "tatqa_plain", "hitab")
GENERATOR_TESTS = (*NEW_TESTS, "finqa_reworded_normalized")  # The others read any notation.
PAGE_TESTS = (
    "finqa_full",
    *NEW_TESTS,
    "finqa_undescribed",
    "tatqa_undescribed",
    "hitab_undescribed",
    "finqa_anonymized",
)
DOMAIN_SHIFTS = ("average", "finance", "mechanical", "biology", "anonymized", "finqa_anonymized", "financial_jargon")
A_TENTH = ("finqa", "10%")
ALL_LABELS = ("finqa", "100%")
FINANCE = ("finance", "10%")
PAGE_SSL = Method(
    "page_ssl",
    stage="page_ssl",
    make="nrpd_extras.whole_page.training:make",
    load="nrpd_extras.whole_page.model:WholePage.from_pretrained",
    also_set_by=("encoder", "encoder_layers", "encoder_width", "precision", "page_encoder_lr", "page_decoder_lr"),
    version=PAGE_VERSION,
    always_tested_on=(),  # Its set has a dev split alone.
)


def retested(name: str, *trained_on: tuple[str, str]) -> Method:
    """Return the record of a paper's method on the new test sets. It reuses the weights, and trains nothing."""
    return replace(
        PAPER_METHODS[name],
        name=RETESTED + name,
        starts_from=name,
        make="nrpd_extras.retesting:retest",
        reported_as=name,
        trained_on=trained_on,
        tested_on=GENERATOR_TESTS,
    )


def whole_page(name: str, pretrained_by: str | None = None) -> Method:
    """Return the record of a whole-page model that is trained on FinQA's labels, after this pretraining."""
    return replace(
        PAGE_SSL,
        name=name,
        stage="page_further",
        pretrained_on="pages" if pretrained_by else None,
        pretrained_by=pretrained_by or "",
        trained_on=(("finqa_full", "10%"), ("finqa_full", "100%")),
        always_tested_on=("finqa", "finqa_blind"),
        tested_on=PAGE_TESTS,
        exhibit="whole_page",
        first_edition=2,
    )


BEYOND_METHODS = (
    Method(
        "rule",
        stage="guided",
        make="nrpd_extras.runs:make_rule",
        also_set_by=("domain",),
        version=RULE_VERSION,
        trained_on=(("finqa", "0%"),),
        tested_on=(*NEW_TESTS, *DOMAIN_SHIFTS, "descjargon", "descjargon_anonymized"),
    ),
    Method(
        "guided",
        stage="guided",
        make="nrpd_extras.runs:make_guided",
        load=LOAD_GUIDED,
        also_reads=(("numreason", "train"),),
        version=GUIDED_VERSION,
        trained_on=(A_TENTH, ALL_LABELS),
        tested_on=(*NEW_TESTS, *DOMAIN_SHIFTS),
    ),
    Method(
        "self_described",
        stage="guided",
        descriptions=False,
        starts_from="guided",
        make="nrpd_extras.runs:make_self_described",
        load=LOAD_GUIDED,
        also_reads=(("numreason", "train"),),
        version=GUIDED_VERSION,
        trained_on=(A_TENTH, ALL_LABELS),
        tested_on=(*NEW_TESTS, *DOMAIN_SHIFTS),
    ),
    Method(
        "nrpd_named_rows",
        pretrained_on=DESCJARGON,
        view="nrpd_extras.generator:named_rows",
        trained_on=(A_TENTH, ALL_LABELS),
        tested_on=GENERATOR_TESTS,
    ),
    retested("nrpd", A_TENTH, ALL_LABELS),
    Method(
        "baseline_whole_table",
        descriptions=False,
        view="nrpd_extras.generator:whole_table",
        trained_on=(ALL_LABELS,),
        tested_on=GENERATOR_TESTS,
    ),
    retested("baseline", ALL_LABELS),
    retested("nrpd_no_description", FINANCE),
    retested("nrpd_no_ssl", FINANCE),
    replace(PAGE_SSL, anonymizes=True),
    replace(PAGE_SSL, name="page_ssl_no_anonymization"),
    whole_page("whole_page", "page_ssl"),
    whole_page("whole_page_no_ssl"),
    whole_page("whole_page_no_anonymization", "page_ssl_no_anonymization"),
    # The baseline on as many labels as the paper's other methods have in that exhibit's tables.
    replace(retested("baseline", FINANCE), name=f"{RETESTED}small_baseline", exhibit="whole_page", first_edition=2),
    Method(WEIGHTS_ALONE, pretrained_on=DESCJARGON),  # Only a study of a domain has rows for it.
    # No exhibit needs these, but they can be run by name.
    Method(
        "shipped_whole_page",
        stage="shipped",
        make="nrpd_extras.retesting:shipped_whole_page",
        reported_as="whole_page",
        always_tested_on=("finqa", "finqa_blind", "finqa_undescribed"),
    ),
    retested("nrpd_no_anonymization"),
    retested("nrpd_uniform_programs"),
)

import numpy as np
import pandas as pd
import pytest

from nrpd_utils.core.errors import SettingsError
from nrpd_utils.data.sample_filings import write_sample_filings
from nrpd_utils.data.sec.ingest import ingest, input_files
from nrpd_utils.data.sec.line_items import LINE_ITEMS
from nrpd_utils.data.sec.tables import statement_frame


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sample")
    write_sample_filings(folder, companies=8)
    return ingest(folder)


def test_eight_companies_give_every_kind_of_table(sample):
    tables, report = sample
    assert (report["companies"], report["faulty_values_dropped"], report["skipped_files"]) == (8, 0, [])
    assert tables.groupby(["statement", "frequency"]).ngroups == 8
    assert tables[tables["source"] == "joined"].groupby(["cik", "statement"]).ngroups == 8 * 3
    assert tables["company"].str.startswith("Invented").all()
    assert tables["sector"].nunique() == 8
    assert tables["items"].explode().nunique() > 0.8 * len(LINE_ITEMS)


def test_every_table_keeps_to_the_schema(sample, tmp_path):
    tables, _ = sample
    tables.to_parquet(tmp_path / "tables.parquet")
    for row in pd.read_parquet(tmp_path / "tables.parquet").itertuples():
        frame = statement_frame(row)
        assert min(frame.shape) >= 2
        assert frame.columns.is_unique and frame.index.is_unique
        assert len(row.labels) == len(row.units) == len(frame)
        assert list(row.ends) == sorted(row.ends, reverse=True)


@pytest.mark.parametrize(
    ("total", "plus", "minus"),
    [
        ("gross profit", ["revenue"], ["cost of revenue"]),
        ("operating income", ["gross profit"], ["operating expenses"]),
        ("net income", ["pretax income"], ["income tax expense"]),
        ("total assets", ["total liabilities", "shareholders equity"], []),
        ("financing cash flow", ["debt issued"], ["debt repaid", "share repurchases", "dividends paid"]),
    ],
)
def test_statements_add_up(sample, total, plus, minus):
    frames = [statement_frame(row) for row in sample[0].itertuples() if {total, *plus, *minus} <= set(row.items)]
    columns = pd.concat([frame.T for frame in frames])[[total, *plus, *minus]].dropna()
    assert len(columns) > 20
    assert np.array_equal(columns[total], columns[plus].sum(axis=1) - columns[minus].sum(axis=1))


def test_there_are_losses_but_no_negative_assets(sample):
    rows = sample[0][["items", "values"]].explode(["items", "values"])
    lowest = rows["values"].map(np.nanmin).groupby(rows["items"].to_numpy()).min()
    assert lowest["net income"] < 0
    assert (lowest[["cash and cash equivalents", "intangible assets", "long-term debt", "closing price"]] > 0).all()


def test_the_seed_decides_every_byte(tmp_path):
    contents = []
    for name, seed in (("a", 0), ("b", 0), ("c", 1)):
        write_sample_filings(tmp_path / name, companies=2, seed=seed)
        contents.append([path.read_bytes() for path in input_files(tmp_path / name)])
    assert contents[0] == contents[1] != contents[2]


def test_no_companies(tmp_path):
    with pytest.raises(SettingsError, match="one or more"):
        write_sample_filings(tmp_path, companies=0)

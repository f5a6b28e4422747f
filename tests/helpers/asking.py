"""Asking the rule about a table."""

import pytest

import nrpd_utils as nrpd


def ask(rows, question, description=None):
    table = rows if isinstance(rows, nrpd.Table) else nrpd.Table.from_rows(rows)
    return nrpd.Reasoner.load().ask(table, question, description)


def check(rows, question, description, value):
    """A value of None is a refusal."""
    if value is None:
        with pytest.raises(nrpd.NrpdError):
            ask(rows, question, description)
    else:
        assert ask(rows, question, description).value == pytest.approx(value)

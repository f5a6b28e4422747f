"""The quarterly accounts of an invented company. Every flow is booked twice, so its statements add up exactly."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

Amounts = dict[str, float]

# The range that each company's own ratio is drawn from, as a share of a quarter's revenue.
EXPENSES = {
    "research and development": (0.02, 0.12),
    "selling general and administrative": (0.08, 0.2),
    "amortization of intangibles": (0.002, 0.006),
    "restructuring charges": (0.001, 0.012),
}
CASH_FLOWS = {
    "stock-based compensation": (0.004, 0.03),
    "deferred income taxes": (0.001, 0.006),
    "capital expenditures": (0.04, 0.09),
    "acquisitions": (0.01, 0.05),
    "purchases of investments": (0.003, 0.02),
    "share repurchases": (0.01, 0.05),
    "debt issued": (0.01, 0.05),
    "debt repaid": (0.01, 0.03),
}
CURRENT_ASSETS = {
    "cash and cash equivalents": (0.4, 1.2),
    "short-term investments": (0.1, 0.6),
    "accounts receivable": (0.3, 0.8),
    "inventory": (0.2, 0.7),
    "prepaid expenses": (0.02, 0.08),
    "other current assets": (0.03, 0.15),
}
FIXED_ASSETS = {
    "property plant and equipment": (1.0, 3.0),
    "operating lease assets": (0.05, 0.3),
    "goodwill": (0.3, 2.0),
    "intangible assets": (0.5, 0.9),
    "other assets": (0.1, 0.4),
}
CURRENT_LIABILITIES = {
    "accounts payable": (0.2, 0.5),
    "accrued liabilities": (0.1, 0.3),
    "deferred revenue": (0.03, 0.2),
    "short-term debt": (0.05, 0.25),
    "current portion of long-term debt": (0.02, 0.1),
}
FIXED_LIABILITIES = {
    "long-term debt": (0.8, 1.6),
    "deferred tax liabilities": (0.05, 0.2),
    "other liabilities": (0.1, 0.3),
}
CAPITAL = {
    "additional paid-in capital": (0.3, 0.9),
    "treasury stock": (0.1, 0.5),
    "accumulated other comprehensive income": (-0.08, 0.03),
}
WORKING_CAPITAL = {
    "increase in receivables": "accounts receivable",
    "increase in inventory": "inventory",
    "increase in payables": "accounts payable",
}
# Balances that simply follow revenue. Their changes are the part of operating cash flow that has no row of its own.
DRIFTING_ASSETS = ("prepaid expenses", "other current assets", "operating lease assets", "other assets")
DRIFTING_LIABILITIES = ("accrued liabilities", "deferred revenue", "other liabilities")
SHORT_DEBT = ("short-term debt", "current portion of long-term debt")
OPTIONAL = (
    *("research and development", "restructuring charges", "acquisitions", "share repurchases", "dividends paid"),
    *("inventory", "deferred revenue", "short-term debt", "operating lease assets"),
)


@dataclass(frozen=True)
class Quarter:
    flows: Amounts
    balances: Amounts  # At its end.


def keep_books(rng: random.Random, quarters: int) -> list[Quarter]:
    """Return an invented company's accounts, quarter by quarter.

    Amounts are whole numbers in the unit that the company reports in. An item that it does not have is zero.
    """
    ranges = EXPENSES | CASH_FLOWS | CURRENT_ASSETS | FIXED_ASSETS | CURRENT_LIABILITIES | FIXED_LIABILITIES | CAPITAL
    ratios = {item: rng.uniform(*limits) for item, limits in ranges.items()}
    ratios |= {"dividends paid": rng.uniform(0.01, 0.04), "tax": rng.uniform(0.15, 0.33)}
    ratios |= dict.fromkeys(rng.sample(OPTIONAL, rng.randint(1, 3)), 0.0)
    margin, growth, trend = rng.uniform(0.02, 0.22), rng.uniform(-0.005, 0.035), 10 ** rng.uniform(2.9, 4.3)
    seasons = [rng.uniform(0.9, 1.1) for _ in range(4)]
    balances: Amounts = {item: round(trend * ratios[item]) for item in ranges if item not in EXPENSES | CASH_FLOWS}
    balances |= {"shares outstanding": round(trend * rng.uniform(0.08, 0.3)), "retained earnings": 0}
    balances["retained earnings"] = _imbalance(_with_totals(balances))
    books = []
    for number in range(quarters):
        if number % 4 == 0:
            setback = rng.uniform(0.08, 0.2) if rng.random() < 0.15 else 0
        trend *= 1 + growth + rng.uniform(-0.03, 0.03)
        revenue = round(trend * seasons[number % 4] * (1 - setback))
        target = {item: round(revenue * ratio * rng.uniform(0.85, 1.15)) for item, ratio in ratios.items()}
        flows = _income(rng, revenue, margin - setback, ratios["tax"], target, balances)
        flows, balances = _settle(rng, flows, target, balances)
        books.append(Quarter(flows, _with_totals(balances)))
    return books


def over(quarters: Sequence[Quarter]) -> Amounts:
    """Return the flows of consecutive quarters together, with their average share counts and per-share amounts."""
    flows = {item: sum(quarter.flows[item] for quarter in quarters) for item in quarters[0].flows}
    for kind in ("basic", "diluted"):
        shares = flows[f"{kind} shares"] = round(flows[f"{kind} shares"] / len(quarters))
        flows[f"{kind} earnings per share"] = round(flows["net income"] / shares, 2)
    return flows | {"dividends per share": round(flows["dividends paid"] / flows["basic shares"], 2)}


def _income(
    rng: random.Random, revenue: int, margin: float, tax: float, target: dict[str, int], held: Amounts
) -> Amounts:
    """Return a quarter's income statement. `margin` and `tax` are rates, and `held` is the opening balances."""
    flows: Amounts = {"revenue": revenue} | {item: target[item] for item in EXPENSES}
    flows["operating expenses"] = sum(target[item] for item in EXPENSES)
    flows["operating income"] = round(revenue * (margin + rng.uniform(-0.02, 0.02)))
    flows["gross profit"] = flows["operating income"] + flows["operating expenses"]
    flows["cost of revenue"] = revenue - flows["gross profit"]
    flows["total costs and expenses"] = revenue - flows["operating income"]
    flows["interest income"] = round(held["cash and cash equivalents"] * rng.uniform(0.003, 0.008))
    flows["interest expense"] = round(held["long-term debt"] * rng.uniform(0.009, 0.014))
    flows["other income"] = round(revenue * rng.uniform(-0.01, 0.012))
    flows["pretax income"] = (
        flows["operating income"] + flows["interest income"] - flows["interest expense"] + flows["other income"]
    )
    flows["income tax expense"] = round(flows["pretax income"] * tax * rng.uniform(0.9, 1.1))
    flows["net income"] = flows["pretax income"] - flows["income tax expense"]
    flows["basic shares"] = held["shares outstanding"]
    flows["diluted shares"] = held["shares outstanding"] + round(held["shares outstanding"] * rng.uniform(0.01, 0.03))
    return flows


def _settle(rng: random.Random, income: Amounts, target: dict[str, int], old: Amounts) -> tuple[Amounts, Amounts]:
    """Return a quarter's income and cash flows together, and the balances that they lead to from `old`.

    `target` has each item's usual size. A cash flow takes that size, and a drifting balance moves halfway to it.
    """
    flows = income | {item: target[item] for item in (*CASH_FLOWS, "dividends paid")}
    drifting = (*WORKING_CAPITAL.values(), *DRIFTING_ASSETS, *DRIFTING_LIABILITIES, *SHORT_DEBT)
    change: Amounts = {item: round((target[item] - old[item]) / 2) for item in drifting}
    # Borrowing covers any shortfall, so that cash stays positive.
    flows["debt issued"] += max(0, target["cash and cash equivalents"] - old["cash and cash equivalents"])
    flows["debt repaid"] = min(flows["debt repaid"], old["long-term debt"] // 10)
    flows |= {flow: change[balance] for flow, balance in WORKING_CAPITAL.items()}

    depreciation = round(old["property plant and equipment"] * rng.uniform(0.02, 0.03))
    flows["depreciation and amortization"] = depreciation + flows["amortization of intangibles"]
    added_back = ("net income", "depreciation and amortization", "stock-based compensation", "deferred income taxes")
    flows["operating cash flow"] = (
        sum(flows[item] for item in added_back)
        + sum(change[item] for item in ("accounts payable", *DRIFTING_LIABILITIES))
        - sum(change[item] for item in ("accounts receivable", "inventory", *DRIFTING_ASSETS))
    )

    flows["investing cash flow"] = -(
        flows["capital expenditures"] + flows["acquisitions"] + flows["purchases of investments"]
    )
    borrowed = flows["debt issued"] - flows["debt repaid"]
    flows["financing cash flow"] = borrowed - flows["share repurchases"] - flows["dividends paid"]
    flows["effect of exchange rates"] = round(flows["revenue"] * rng.uniform(-0.005, 0.005))
    flows["net increase in cash"] = flows["effect of exchange rates"] + sum(
        flows[f"{activity} cash flow"] for activity in ("operating", "investing", "financing")
    )
    flows["comprehensive income"] = flows["net income"] + flows["effect of exchange rates"]
    flows["interest paid"] = round(flows["interest expense"] * rng.uniform(0.85, 1.1))
    flows["income taxes paid"] = max(0, flows["income tax expense"] - flows["deferred income taxes"])

    goodwill = round(flows["acquisitions"] * 0.6)
    change |= {
        "cash and cash equivalents": flows["net increase in cash"],
        "short-term investments": flows["purchases of investments"],
        "property plant and equipment": flows["capital expenditures"] - depreciation,
        "goodwill": goodwill,
        "intangible assets": flows["acquisitions"] - goodwill - flows["amortization of intangibles"],
        "long-term debt": borrowed - sum(change[item] for item in SHORT_DEBT),
        "deferred tax liabilities": flows["deferred income taxes"],
        "additional paid-in capital": flows["stock-based compensation"],
        "treasury stock": flows["share repurchases"],
        "accumulated other comprehensive income": flows["effect of exchange rates"],
        "retained earnings": flows["net income"] - flows["dividends paid"],
        "shares outstanding": round(old["shares outstanding"] * rng.uniform(-0.012, 0.008)),
    }
    return flows, {item: amount + change[item] for item, amount in old.items()}


def _with_totals(balances: Amounts) -> Amounts:
    sheet = dict(balances)
    sheet["current assets"] = sum(sheet[item] for item in CURRENT_ASSETS)
    sheet["total assets"] = sheet["current assets"] + sum(sheet[item] for item in FIXED_ASSETS)
    sheet["current liabilities"] = sum(sheet[item] for item in CURRENT_LIABILITIES)
    sheet["total liabilities"] = sheet["current liabilities"] + sum(sheet[item] for item in FIXED_LIABILITIES)
    sheet["shareholders equity"] = (
        sheet["additional paid-in capital"]
        + sheet["retained earnings"]
        + sheet["accumulated other comprehensive income"]
        - sheet["treasury stock"]
    )
    return sheet | {"total liabilities and equity": sheet["total liabilities"] + sheet["shareholders equity"]}


def _imbalance(sheet: Amounts) -> float:
    return sheet["total assets"] - sheet["total liabilities and equity"]

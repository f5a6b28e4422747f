"""The rows of our statements, in printed order, and the US GAAP tags that filers report them under."""

from collections.abc import Mapping
from dataclasses import dataclass, field

USD, SHARES, PER_SHARE = "usd", "shares", "usd_per_share"
SEC_UNITS = {USD: "USD", SHARES: "shares", PER_SHARE: "USD/shares"}


@dataclass(frozen=True)
class LineItem:
    statement: str
    name: str
    tags: tuple[str, ...]  # The preferred one first.
    unit: str = USD
    # Any of the tags may be the total or only a part of it, depending on the filer, so the largest wins.
    is_total: bool = False
    # Tags of amounts that lie inside this one. A candidate smaller than one of them is not the total.
    parts: tuple[str, ...] = ()
    # A tag means this item only in a filing that has none of the tags listed for it.
    unless: Mapping[str, tuple[str, ...]] = field(default_factory=dict)


def _income(name: str, *tags: str, unit: str = USD) -> LineItem:
    return LineItem("income", name, tags, unit)


def _balance(name: str, *tags: str, unit: str = USD) -> LineItem:
    return LineItem("balance", name, tags, unit)


def _cash_flow(name: str, *tags: str) -> LineItem:
    return LineItem("cash_flow", name, tags)


_PRETAX = "IncomeLossFromContinuingOperationsBeforeIncomeTaxes"
_GROUP_EQUITY = "StockholdersEquityIncludingPortionAttributableToNoncontrollingInterest"
_ALL_CASH = "CashCashEquivalentsRestrictedCashAndRestrictedCashEquivalents"
COMMON_INCOME = "NetIncomeLossAvailableToCommonStockholdersBasic"

LINE_ITEMS = (
    LineItem(
        "income",
        "revenue",
        (
            "Revenues",
            "RevenueFromContractWithCustomerExcludingAssessedTax",
            "RevenueFromContractWithCustomerIncludingAssessedTax",
            "SalesRevenueNet",
            "RevenuesNetOfInterestExpense",
            "RegulatedAndUnregulatedOperatingRevenue",
            "RealEstateRevenueNet",
            "SalesRevenueGoodsNet",
            "SalesRevenueServicesNet",
        ),
        is_total=True,
        parts=(
            "OperatingLeaseLeaseIncome",
            "OperatingLeasesIncomeStatementLeaseRevenue",
            "PremiumsEarnedNet",
            "NoninterestIncome",
            "InterestIncomeExpenseNet",
            "OilAndGasRevenue",
            "RefiningAndMarketingRevenue",
            "ElectricUtilityRevenue",
            "FoodAndBeverageRevenue",
        ),
        unless={
            "SalesRevenueGoodsNet": ("SalesRevenueServicesNet",),
            "SalesRevenueServicesNet": ("SalesRevenueGoodsNet",),
        },
    ),
    _income("net interest income", "InterestIncomeExpenseNet"),
    _income("noninterest income", "NoninterestIncome"),
    _income("premiums earned", "PremiumsEarnedNet"),
    LineItem(
        "income",
        "cost of revenue",
        ("CostOfRevenue", "CostOfGoodsAndServicesSold", "CostOfGoodsSold", "CostOfServices"),
        is_total=True,
        unless={"CostOfGoodsSold": ("CostOfServices",), "CostOfServices": ("CostOfGoodsSold",)},
    ),
    _income("gross profit", "GrossProfit"),
    _income(
        "research and development",
        "ResearchAndDevelopmentExpense",
        "ResearchAndDevelopmentExpenseExcludingAcquiredInProcessCost",
    ),
    _income("selling general and administrative", "SellingGeneralAndAdministrativeExpense"),
    _income("sales and marketing", "SellingAndMarketingExpense"),
    _income("general and administrative", "GeneralAndAdministrativeExpense"),
    _income("amortization of intangibles", "AmortizationOfIntangibleAssets"),
    _income("restructuring charges", "RestructuringCharges"),
    _income("provision for credit losses", "ProvisionForLoanLeaseAndOtherLosses", "ProvisionForLoanAndLeaseLosses"),
    _income("noninterest expense", "NoninterestExpense"),
    _income("operating expenses", "OperatingExpenses"),
    _income("total costs and expenses", "CostsAndExpenses", "BenefitsLossesAndExpenses"),
    _income("operating income", "OperatingIncomeLoss"),
    _income("interest income", "InvestmentIncomeInterest", "InterestAndDividendIncomeOperating"),
    _income("interest expense", "InterestExpense", "InterestExpenseNonoperating", "InterestExpenseDebt"),
    _income("other income", "OtherNonoperatingIncomeExpense"),
    _income(
        "pretax income",
        f"{_PRETAX}ExtraordinaryItemsNoncontrollingInterest",
        f"{_PRETAX}MinorityInterestAndIncomeLossFromEquityMethodInvestments",
    ),
    _income("income tax expense", "IncomeTaxExpenseBenefit"),
    _income("income from discontinued operations", "IncomeLossFromDiscontinuedOperationsNetOfTax"),
    _income("net income including noncontrolling interests", "ProfitLoss"),
    _income("income attributable to noncontrolling interests", "NetIncomeLossAttributableToNoncontrollingInterest"),
    LineItem(
        "income",
        "net income",
        ("NetIncomeLoss", COMMON_INCOME, "ProfitLoss"),
        unless={
            COMMON_INCOME: ("PreferredStockDividendsIncomeStatementImpact", "DividendsPreferredStock"),
            "ProfitLoss": ("NetIncomeLossAttributableToNoncontrollingInterest", "MinorityInterest"),
        },
    ),
    _income("comprehensive income", "ComprehensiveIncomeNetOfTax"),
    _income("basic earnings per share", "EarningsPerShareBasic", "EarningsPerShareBasicAndDiluted", unit=PER_SHARE),
    _income("diluted earnings per share", "EarningsPerShareDiluted", "EarningsPerShareBasicAndDiluted", unit=PER_SHARE),
    _income("basic shares", "WeightedAverageNumberOfSharesOutstandingBasic", unit=SHARES),
    _income("diluted shares", "WeightedAverageNumberOfDilutedSharesOutstanding", unit=SHARES),
    _income(
        "dividends per share",
        "CommonStockDividendsPerShareDeclared",
        "CommonStockDividendsPerShareCashPaid",
        unit=PER_SHARE,
    ),
    _balance("cash and cash equivalents", "CashAndCashEquivalentsAtCarryingValue", "CashAndDueFromBanks", "Cash"),
    _balance(
        "short-term investments",
        "ShortTermInvestments",
        "MarketableSecuritiesCurrent",
        "AvailableForSaleSecuritiesCurrent",
        "AvailableForSaleSecuritiesDebtSecuritiesCurrent",
    ),
    _balance("accounts receivable", "AccountsReceivableNetCurrent", "ReceivablesNetCurrent"),
    _balance("inventory", "InventoryNet"),
    _balance("prepaid expenses", "PrepaidExpenseCurrent", "PrepaidExpenseAndOtherAssetsCurrent"),
    _balance("other current assets", "OtherAssetsCurrent"),
    _balance("current assets", "AssetsCurrent"),
    _balance(
        "loans",
        "LoansAndLeasesReceivableNetReportedAmount",
        "FinancingReceivableExcludingAccruedInterestAfterAllowanceForCreditLoss",
    ),
    _balance(
        "property plant and equipment",
        "PropertyPlantAndEquipmentNet",
        "PropertyPlantAndEquipmentAndFinanceLeaseRightOfUseAssetAfterAccumulatedDepreciationAndAmortization",
    ),
    _balance("operating lease assets", "OperatingLeaseRightOfUseAsset"),
    _balance("goodwill", "Goodwill"),
    _balance("intangible assets", "IntangibleAssetsNetExcludingGoodwill", "FiniteLivedIntangibleAssetsNet"),
    _balance("other assets", "OtherAssetsNoncurrent", "OtherAssets"),
    _balance("total assets", "Assets"),
    _balance("accounts payable", "AccountsPayableCurrent", "AccountsPayableTradeCurrent"),
    _balance("accrued liabilities", "AccruedLiabilitiesCurrent"),
    _balance("deferred revenue", "ContractWithCustomerLiabilityCurrent", "DeferredRevenueCurrent"),
    _balance("short-term debt", "DebtCurrent", "ShortTermBorrowings", "CommercialPaper"),
    _balance(
        "current portion of long-term debt", "LongTermDebtCurrent", "LongTermDebtAndCapitalLeaseObligationsCurrent"
    ),
    _balance("current liabilities", "LiabilitiesCurrent"),
    _balance("deposits", "Deposits"),
    _balance("long-term debt", "LongTermDebtNoncurrent", "LongTermDebtAndCapitalLeaseObligations", "LongTermDebt"),
    _balance("deferred tax liabilities", "DeferredIncomeTaxLiabilitiesNet", "DeferredTaxLiabilitiesNoncurrent"),
    _balance("other liabilities", "OtherLiabilitiesNoncurrent", "OtherLiabilities"),
    _balance("total liabilities", "Liabilities"),
    _balance("additional paid-in capital", "AdditionalPaidInCapital", "AdditionalPaidInCapitalCommonStock"),
    _balance("retained earnings", "RetainedEarningsAccumulatedDeficit"),
    _balance("treasury stock", "TreasuryStockValue", "TreasuryStockCommonValue"),
    _balance("accumulated other comprehensive income", "AccumulatedOtherComprehensiveIncomeLossNetOfTax"),
    LineItem(
        "balance",
        "shareholders equity",
        ("StockholdersEquity", _GROUP_EQUITY),
        unless={_GROUP_EQUITY: ("MinorityInterest",)},
    ),
    _balance("noncontrolling interests", "MinorityInterest"),
    _balance("total liabilities and equity", "LiabilitiesAndStockholdersEquity"),
    _balance("shares outstanding", "CommonStockSharesOutstanding", unit=SHARES),
    _cash_flow(
        "depreciation and amortization",
        "DepreciationDepletionAndAmortization",
        "DepreciationAndAmortization",
        "DepreciationAmortizationAndAccretionNet",
    ),
    _cash_flow("stock-based compensation", "ShareBasedCompensation", "AllocatedShareBasedCompensationExpense"),
    _cash_flow("deferred income taxes", "DeferredIncomeTaxExpenseBenefit", "DeferredIncomeTaxesAndTaxCredits"),
    _cash_flow("increase in receivables", "IncreaseDecreaseInAccountsReceivable", "IncreaseDecreaseInReceivables"),
    _cash_flow("increase in inventory", "IncreaseDecreaseInInventories"),
    _cash_flow("increase in payables", "IncreaseDecreaseInAccountsPayable", "IncreaseDecreaseInAccountsPayableTrade"),
    _cash_flow(
        "operating cash flow",
        "NetCashProvidedByUsedInOperatingActivities",
        "NetCashProvidedByUsedInOperatingActivitiesContinuingOperations",
    ),
    _cash_flow(
        "capital expenditures", "PaymentsToAcquirePropertyPlantAndEquipment", "PaymentsToAcquireProductiveAssets"
    ),
    _cash_flow("acquisitions", "PaymentsToAcquireBusinessesNetOfCashAcquired"),
    _cash_flow("purchases of investments", "PaymentsToAcquireInvestments", "PaymentsToAcquireMarketableSecurities"),
    _cash_flow(
        "investing cash flow",
        "NetCashProvidedByUsedInInvestingActivities",
        "NetCashProvidedByUsedInInvestingActivitiesContinuingOperations",
    ),
    _cash_flow("debt issued", "ProceedsFromIssuanceOfLongTermDebt", "ProceedsFromIssuanceOfDebt"),
    _cash_flow("debt repaid", "RepaymentsOfLongTermDebt", "RepaymentsOfDebt"),
    _cash_flow("share repurchases", "PaymentsForRepurchaseOfCommonStock"),
    _cash_flow("dividends paid", "PaymentsOfDividendsCommonStock", "PaymentsOfDividends"),
    _cash_flow(
        "financing cash flow",
        "NetCashProvidedByUsedInFinancingActivities",
        "NetCashProvidedByUsedInFinancingActivitiesContinuingOperations",
    ),
    _cash_flow(
        "effect of exchange rates",
        f"EffectOfExchangeRateOn{_ALL_CASH}",
        "EffectOfExchangeRateOnCashAndCashEquivalents",
    ),
    _cash_flow(
        "net increase in cash",
        f"{_ALL_CASH}PeriodIncreaseDecreaseIncludingExchangeRateEffect",
        "CashAndCashEquivalentsPeriodIncreaseDecrease",
    ),
    _cash_flow("interest paid", "InterestPaidNet", "InterestPaid"),
    _cash_flow("income taxes paid", "IncomeTaxesPaidNet", "IncomeTaxesPaid"),
)

# Tags that are defined as a part of their item. Such a tag stands in unless the filing shows the whole to be larger.
PARTIAL_TAGS = frozenset(
    {
        "RevenueFromContractWithCustomerExcludingAssessedTax",
        "RevenueFromContractWithCustomerIncludingAssessedTax",
        "RealEstateRevenueNet",
        "SalesRevenueGoodsNet",
        "SalesRevenueServicesNet",
        "CostOfGoodsSold",
        "CostOfServices",
        "InterestExpenseNonoperating",
        "InterestExpenseDebt",
        "Cash",
        "CashAndDueFromBanks",
        "AvailableForSaleSecuritiesCurrent",
        "AvailableForSaleSecuritiesDebtSecuritiesCurrent",
        "FiniteLivedIntangibleAssetsNet",
        "AccountsPayableTradeCurrent",
        "ShortTermBorrowings",
        "CommercialPaper",
        "AdditionalPaidInCapitalCommonStock",
        "TreasuryStockCommonValue",
        "PaymentsToAcquireMarketableSecurities",
    }
)

BY_NAME = {item.name: item for item in LINE_ITEMS}
STATEMENTS = ("income", "balance", "cash_flow")

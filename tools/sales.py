"""Sales figures from the database at SALES_DATABASE_URL or from a file, and what the CRM knows about them."""

from collections import defaultdict
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Any

from pydantic import AliasChoices, BaseModel, Field

from backoffice.company_records import CompetitorPrice, FollowUp
from nightclerk import Secret, ToolError, tool
from nightclerk.connectors import from_sql
from nightclerk.files import AmbiguousError, read_table
from tools.files import FileName, reading
from tools.office import listed

_queries = from_sql(Path(__file__).with_suffix(".sql"), Secret.env("SALES_DATABASE_URL"), max_rows=50_000, timeout=120)
last_sale, sales_between = _queries["last_sale"], _queries["sales_between"]
_MOST_TOTALS = 50_000


class Sale(BaseModel, validate_by_name=True):
    sold_on: date = Field(validation_alias=AliasChoices("date", "order date", "sale date", "day", "日期", "销售日期"))
    product_line: str = Field(validation_alias=AliasChoices("category", "line", "product", "产品线", "品类", "产品"))
    region: str = Field(validation_alias=AliasChoices("territory", "area", "country", "区域", "地区", "大区"))
    amount: Decimal = Field(
        lt=10**18, gt=-(10**18), validation_alias=AliasChoices("sales", "revenue", "金额", "销售额")
    )


class Monthly(BaseModel):
    """Each total is dated the first of its month."""

    first_day: date
    last_day: date
    totals: list[Sale]


class Doubt(BaseModel):
    """One of the `choices`, passed as the `option`, would settle it."""

    question: str
    option: str
    choices: dict[str, Any]


@tool(effect="read", timeout=600)
def read_sales(file: FileName, options: dict[str, Any]) -> Monthly | Doubt:
    """A CSV or Excel file's sales, by month, product line and region."""
    with reading(file) as path:
        try:
            sales = read_table(path, Sale, **options)
        except AmbiguousError as error:
            return Doubt(question=str(error).replace(str(path), file), option=error.option, choices=error.choices)
    sums: dict[tuple[date, str, str], Decimal] = defaultdict(Decimal)
    for sale in sales:
        sums[sale.sold_on.replace(day=1), sale.product_line, sale.region] += sale.amount
    if not 0 < len(sums) <= _MOST_TOTALS:
        raise ToolError(
            "input_invalid", f"{file} has no sales, or over {_MOST_TOTALS:,} totals by month, line and region."
        )
    totals = [Sale.model_construct(sold_on=m, product_line=p, region=r, amount=sums[m, p, r]) for m, p, r in sums]
    days = [sale.sold_on for sale in sales]
    return Monthly(first_day=min(days), last_day=max(days), totals=totals)


@tool(effect="read")
async def list_follow_ups(region: str) -> list[FollowUp]:
    """What sellers have noted to follow up in a region."""
    return await listed(FollowUp, region)


@tool(effect="read")
async def list_competitor_prices(product_line: str) -> list[CompetitorPrice]:
    """Competitors' prices in a product line, beside ours."""
    return await listed(CompetitorPrice, product_line)

"""Purchase orders."""

from decimal import Decimal

from backoffice.company_records import PurchaseOrder
from nightclerk import tool
from tools.office import created


@tool(effect="idempotent")
async def create_purchase_order(
    request_id: str, title: str, category: str, supplier: str, amount: Decimal, currency: str
) -> PurchaseOrder:
    """Commit the company to a purchase."""
    terms = {"title": title, "category": category, "supplier": supplier, "currency": currency}
    return await created(PurchaseOrder(request_id=request_id, amount=amount, **terms))


@create_purchase_order.once_per
def its_request(request_id: str) -> str:
    return request_id.strip().casefold()

"""The legal department's record of reviews."""

from backoffice.company_records import ContractReview
from nightclerk import tool
from tools.office import created


@tool(effect="idempotent")
async def record_review(contract: str, outcome: str, flags: list[str]) -> ContractReview:
    """Put the outcome of a contract's review on record."""
    return await created(ContractReview(contract=contract, outcome=outcome, flags=flags))

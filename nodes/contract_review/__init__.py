"""The steps of graphs/contract_review.py."""

"""The steps of graphs/risk_brief.py."""

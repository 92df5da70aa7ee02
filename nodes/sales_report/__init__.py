"""The steps of graphs/sales_report.py."""

"""A practice company: orders, payments, stock, CRM, calendars and more behind one HTTP API."""

from backoffice.launch import launched

__all__ = ["launched"]

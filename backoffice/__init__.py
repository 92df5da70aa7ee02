"""A practice company: orders, payments, stock and CRM behind one HTTP API."""

from backoffice.launch import launched

__all__ = ["launched"]

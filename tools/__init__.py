"""Tools and their policies, one module per business system."""

"""Programs made from a seed, run under faults, and judged by what the receiver saw."""

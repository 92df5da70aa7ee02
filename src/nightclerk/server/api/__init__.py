"""The routes under /v1, with /healthz and /metrics."""

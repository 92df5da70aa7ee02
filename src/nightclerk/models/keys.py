"""Which key an endpoint is sent. `OPENAI_API_KEY` goes only to the provider that issued it."""

import os
from urllib.parse import urlsplit

from nightclerk.core.errors import ToolError
from nightclerk.core.redaction import conceal

USUAL_VARIABLE = "OPENAI_API_KEY"


def key_for(url: str | None, variable: str | None, model: str | None) -> str | None:
    """The one in `variable`, if settings name one. With no `url`, the endpoint is the usual key's own."""
    if variable:
        if not (key := os.environ.get(variable)):
            raise ToolError("permission_denied", f"The model is set to {model}, but {variable} is not set.")
        return conceal(key)
    home = os.environ.get("OPENAI_BASE_URL") or os.environ.get("OPENAI_API_BASE") or "https://api.openai.com/v1"
    return os.environ.get(USUAL_VARIABLE) if url is None or _is_under(url, home) else None


def _is_under(url: str, home: str) -> bool:
    """The path counts too: a gateway may serve several providers from one host."""
    try:
        ours, theirs = urlsplit(home), urlsplit(url)
    except ValueError:
        return False
    same_host = (ours.scheme, ours.netloc.lower()) == (theirs.scheme, theirs.netloc.lower())
    return same_host and f"{theirs.path}/".startswith(f"{ours.path.rstrip('/')}/")

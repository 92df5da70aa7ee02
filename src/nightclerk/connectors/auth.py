"""How a connector proves who it is."""

from base64 import b64encode
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal
from urllib.parse import quote_plus

from nightclerk._upstream.traffic import unwatched
from nightclerk.connectors.faults import NotAskedError
from nightclerk.core.errors import ErrorKind, ToolError, UsageError
from nightclerk.core.redaction import HELD_SECONDS, conceal, forget_after
from nightclerk.execution.tools.failures import UnsentError
from nightclerk.execution.tools.secrets import Secret

if TYPE_CHECKING:
    from ssl import SSLContext

Place = Literal["header", "query", "cookie"]
_TOKEN_KINDS: dict[object, ErrorKind] = {**dict.fromkeys((400, 401, 403), "permission_denied"), 429: "rate_limited"}


class Auth:
    """It goes in a request's `place`, under `name`."""

    place: Place = "header"
    name: str | None = "authorization"

    def __init__(self, secret: Secret) -> None:
        if not isinstance(secret, Secret):
            raise UsageError(f'{type(self).__name__} takes a Secret, such as Secret.env("NAME"), and not the value.')
        self._secret = secret

    async def _value(self, tls: "SSLContext | None") -> str:
        return await self._secret.aget()

    def _refused(self) -> bool:
        """Forget what is kept. Say whether sending again at once may help."""
        self._secret.forget()
        return False


class ApiKey(Auth):
    """Name one of `header`, `query` and `cookie`, or none to use the one that an OpenAPI description gives."""

    def __init__(
        self, key: Secret, *, header: str | None = None, query: str | None = None, cookie: str | None = None
    ) -> None:
        super().__init__(key)
        self.place, self.name = "query" if query else "cookie" if cookie else "header", query or cookie or header


class Bearer(Auth):
    async def _value(self, tls: "SSLContext | None") -> str:
        return f"Bearer {await self._secret.aget()}"


class Basic(Auth):
    """Also the user and password for SMTP and MQTT."""

    def __init__(self, user: str, password: Secret) -> None:
        super().__init__(password)
        self.user = user

    async def _value(self, tls: "SSLContext | None") -> str:
        return _basic(self.user, await self._secret.aget())


class OAuth2(Auth):
    """The client credentials grant. A token is kept until shortly before it expires, and for 5 minutes at most."""

    def __init__(
        self, client_id: str, secret: Secret, *, token_url: str | None = None, scopes: Sequence[str] = ()
    ) -> None:
        super().__init__(secret)
        self.client_id, self.token_url, self.scopes = client_id, token_url, scopes
        self._token: str | None = None

    async def _value(self, tls: "SSLContext | None") -> str:
        return f"Bearer {self._token or await self._new_token(tls)}"

    def _refused(self) -> bool:
        self._token = None
        return True

    async def _new_token(self, tls: "SSLContext | None") -> str:
        from nightclerk.connectors.http import Service, parsed

        if self.token_url is None:
            raise UsageError("OAuth2 needs a token_url.")
        headers = {"authorization": _basic(quote_plus(self.client_id), quote_plus(await self._secret.aget()))}
        form = {"grant_type": "client_credentials", **({"scope": " ".join(self.scopes)} if self.scopes else {})}
        try:
            with unwatched():
                reply = await Service(self.token_url, tls=tls).send("POST", headers=headers, data=form)
            granted = parsed(reply, wants_json=True)
            token, seconds = str(granted["access_token"]), float(granted.get("expires_in", HELD_SECONDS))
        except ToolError as error:
            self._secret.forget()
            kind = _TOKEN_KINDS.get(error.status, "unavailable")
            told: dict[str, Any] = {
                "status": error.status,
                "retry_after": error.retry_after,
                "reply": error.reply if error.status != 200 else None,
            }
            raise NotAskedError(kind, f"No OAuth2 token was granted: {error.message}", **told) from None
        except (LookupError, TypeError, ValueError):
            raise UnsentError("unavailable", "The OAuth2 token endpoint's reply holds no token.") from None
        self._token = conceal(token)
        forget_after(min(seconds * 0.9, HELD_SECONDS), self._refused)
        return token


def _basic(user: str, password: str) -> str:
    return "Basic " + conceal(b64encode(f"{user}:{password}".encode()).decode())

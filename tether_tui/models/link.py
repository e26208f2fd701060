"""HTTP to one server. Importing this is slow, so `open_link` in `served.py` does it in a thread."""

import asyncio
import ssl
import time
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from email.utils import parsedate_to_datetime
from typing import TYPE_CHECKING

import httpx2

from tether_tui import __version__
from tether_tui.core.chat import Json
from tether_tui.models.base import ModelError
from tether_tui.models.faults import ConnectionLost, HttpResponse, refusal, unreachable
from tether_tui.models.payload import parse_json
from tether_tui.models.spec import Target, is_local

if TYPE_CHECKING:
    from openai import AsyncOpenAI

CONNECT_SECONDS = 4.0
PROBE_SECONDS = 5.0
_MAX_ANSWER_BYTES = 16 * 2**20
# Reading a long prompt on a CPU takes minutes. Whoever asks for the reply decides when silence is too long.
_TIMEOUT = httpx2.Timeout(None, connect=CONNECT_SECONDS)


class Link:
    def __init__(self, target: Target, key: str | None = None) -> None:
        self.target = target
        self._key = key
        self._headers = {"User-Agent": f"tether/{__version__}"}
        if key:
            self._headers["Authorization"] = f"Bearer {key}"
        if target.provider == "anthropic":
            # The later version takes no temperature, and older gateways do not know it.
            self._headers["anthropic-version"] = "2023-06-01"
        if target.provider == "anthropic" and key:
            # Anthropic takes the key either way. A gateway to it may know only this one.
            self._headers["x-api-key"] = key
        self._http = _http_client(target.address)
        self._openai: AsyncOpenAI | None = None

    async def ask(
        self, url: str, body: Json | None = None, *, seconds: float = PROBE_SECONDS
    ) -> HttpResponse:
        """GET, or POST if there is a body. Raises only if nothing listens."""
        method = "GET" if body is None else "POST"
        try:
            async with (
                asyncio.timeout(seconds),
                self._http.stream(method, url, json=body, headers=self._headers) as response,
            ):
                return await _read_answer(response)
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError) as error:
            raise self._broken(error) from error
        except (httpx2.HTTPError, TimeoutError):
            return HttpResponse(0)

    @asynccontextmanager
    async def stream(self, url: str, body: Json) -> AsyncIterator[AsyncIterator[bytes]]:
        """POST to the server's own API, and give the response as it comes."""
        async with self._post(url, body) as response:
            if response.status_code != 200:
                raise self.refusal(await _read_answer(response))
            yield response.aiter_bytes()

    def forward(self, path: str, body: Json) -> AbstractAsyncContextManager[httpx2.Response]:
        """POST to the OpenAI-compatible API, and give the response as it comes, whatever its status."""
        return self._post(self.target.address + path, body)

    @asynccontextmanager
    async def _post(self, url: str, body: Json) -> AsyncIterator[httpx2.Response]:
        try:
            async with self._http.stream("POST", url, json=body, headers=self._headers) as response:
                yield response
        except httpx2.HTTPError as error:
            raise self._broken(error) from error

    async def warm_up(self) -> "AsyncOpenAI":
        """Import openai, which takes most of a second, without holding up the screen."""
        if self._openai is None:
            self._openai = await asyncio.to_thread(self._openai_client)
        return self._openai

    @asynccontextmanager
    async def stream_openai(self, path: str, body: Json) -> AsyncIterator[AsyncIterator[bytes]]:
        """A response's raw bytes: openai's own stream reader hides several kinds of failure."""
        client = await self.warm_up()
        import openai

        # The client adds headers from OPENAI_* variables, which must not go to any other server.
        ambient = () if self.target.provider == "openai" else client.default_headers
        headers: dict[str, str | openai.Omit] = dict.fromkeys((*ambient, "Authorization"), openai.omit)
        headers |= {"Content-Type": "application/json", "Accept": "*/*", **self._headers}
        try:
            response = await client.post(
                path,
                body=body,
                cast_to=httpx2.Response,
                stream=True,
                options={"headers": headers},
            )
            try:
                yield response.aiter_bytes()
            finally:
                await response.aclose()
        except openai.APIStatusError as error:
            raise self.refusal(await _read_answer(error.response)) from None
        except openai.APIConnectionError as error:
            raise self._broken(error.__cause__) from error
        except httpx2.HTTPError as error:
            raise self._broken(error) from error

    def refusal(self, answer: HttpResponse) -> ModelError:
        return refusal(answer, self.target, self._key)

    async def close(self) -> None:
        await self._http.aclose()

    def _openai_client(self) -> "AsyncOpenAI":
        from openai import AsyncOpenAI

        # Without a key of its own, the client would take OPENAI_API_KEY.
        key = self._key or "unused"
        return AsyncOpenAI(
            base_url=self.target.address, api_key=key, http_client=self._http, max_retries=0, timeout=_TIMEOUT
        )

    def _broken(self, error: BaseException | None) -> ModelError:
        address = self.target.address
        if _is_tls_failure(error):
            return ModelError(
                f"No secure connection could be made to {address}.",
                "Use http:// if the server has no TLS, or name its certificate in SSL_CERT_FILE.",
            )
        if isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
            return unreachable(self.target)
        return ConnectionLost(f"The connection to {address} broke before the reply was complete.")


def _http_client(address: str) -> httpx2.AsyncClient:
    try:
        return httpx2.AsyncClient(
            timeout=_TIMEOUT,
            # A proxy cannot reach this machine's loopback.
            trust_env=not is_local(address),
            # Plain HTTP has no use for certificates, which are slow to load. Redirects are not followed.
            verify=address.startswith("https:"),
        )
    except (ImportError, ValueError, OSError, httpx2.InvalidURL) as error:
        raise ModelError(
            f"The proxy or certificate settings for {address} cannot be used.",
            "Check HTTP_PROXY, HTTPS_PROXY, ALL_PROXY and SSL_CERT_FILE.",
        ) from error


def _is_tls_failure(error: BaseException | None) -> bool:
    while error and not isinstance(error, ssl.SSLError):
        error = error.__cause__ or error.__context__
    return error is not None


async def _read_answer(response: httpx2.Response) -> HttpResponse:
    data = bytearray()
    try:
        async for piece in response.aiter_bytes():
            data += piece
            if len(data) > _MAX_ANSWER_BYTES:
                break
    except (httpx2.HTTPError, httpx2.StreamError):
        pass  # The status is still worth having.
    body = parse_json(bytes(data)) or data.decode("utf-8", "replace")
    return HttpResponse(response.status_code, body, _retry_after(response.headers))


def _retry_after(headers: httpx2.Headers) -> float:
    value = headers.get("Retry-After", "")
    for number, unit in ((headers.get("Retry-After-Ms", ""), 0.001), (value, 1)):
        if number.replace(".", "", 1).isdecimal():
            return float(number) * unit
    try:
        return parsedate_to_datetime(value).timestamp() - time.time()
    except ValueError:
        return 0.0

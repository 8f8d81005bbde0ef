"""Calls to the Cloud API, other than sending messages."""

import re
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any
from urllib.parse import parse_qsl, quote, urlencode, urljoin

import urllib3
from django.conf import settings
from django.utils.translation import gettext as _
from urllib3.filepost import choose_boundary
from urllib3.util import parse_url

from conversations.db.pool import without_connection
from conversations.text import load_json
from conversations.whatsapp.errors import Failure, classify

NUMBER_FIELDS = (
    "display_phone_number,verified_name,status,quality_rating,throughput,"
    "whatsapp_business_manager_messaging_limit"
)
TEMPLATE_FIELDS = "id,name,language,status,category,parameter_format,components,quality_score,rejected_reason"
META_MEDIA_HOSTS = (".fbsbx.com", ".facebook.com", ".fbcdn.net", ".whatsapp.net")
MAX_TEMPLATE_PAGES = 6000  # A WABA holds 6,000 templates at most
MAX_REDIRECTS = 3

_pool = urllib3.PoolManager(maxsize=16, retries=False)


class MetaError(Exception):
    """Its text is safe to store and show: the token is removed."""

    def __init__(self, text: str, failure: Failure | None = None) -> None:
        super().__init__(text)
        self.failure = failure


class CloudApi:
    def __init__(self, access_token: str) -> None:
        if not re.fullmatch(r"[!-~]+", access_token):
            raise MetaError(
                _("The access token is empty, or holds a space or a character that no token has.")
            )
        self._token = access_token

    def number(self, phone_number_id: str) -> dict[str, Any]:
        return self.call("GET", phone_number_id, query={"fields": NUMBER_FIELDS})

    def subscribe(self, waba_id: str) -> None:
        self.call("POST", waba_id, "subscribed_apps")

    def templates(self, waba_id: str) -> list[dict[str, Any]]:
        """Reads every page or raises, since a partial list would look as if templates had been deleted."""
        found: list[dict[str, Any]] = []
        query = {"fields": TEMPLATE_FIELDS, "limit": "100"}
        for _page in range(MAX_TEMPLATE_PAGES):
            page = self.call("GET", waba_id, "message_templates", query=query)
            if not isinstance(page.get("data"), list):
                raise MetaError("Meta's list of templates has no data.")
            found += page["data"]
            paging = page.get("paging") or {}
            if not paging.get("next"):
                return found
            # By cursor, not by the `next` URL, so that the token goes to the configured host only.
            after = (paging.get("cursors") or {}).get("after")
            if not after or after == query.get("after"):
                break
            query["after"] = after
        raise MetaError("Meta's list of templates does not come to an end.")

    def upload_sample(self, chunks: Iterator[bytes], size: int, mime_type: str) -> str:
        """Returns the handle that a template's media header needs in place of a media id."""
        query = {"file_name": "sample", "file_length": str(size), "file_type": mime_type}
        # The path "app" means the token's own app. The session's id ends in a query string.
        session, _mark, signature = str(self.call("POST", "app", "uploads", query=query).get("id")).partition(
            "?"
        )
        headers = {"Authorization": f"OAuth {self._token}", "file_offset": "0", "Content-Length": str(size)}
        answer = self.call("POST", session, query=dict(parse_qsl(signature)), body=chunks, headers=headers)
        return str(answer.get("h", ""))

    def mark_read(self, phone_number_id: str, wamid: str) -> None:
        body = {"messaging_product": "whatsapp", "status": "read", "message_id": wamid}
        self.call("POST", phone_number_id, "messages", json=body)

    def media_info(self, phone_number_id: str, media_id: str) -> dict[str, Any]:
        return self.call("GET", media_id, query={"phone_number_id": phone_number_id})

    def upload(
        self, phone_number_id: str, chunks: Iterable[bytes], size: int, mime_type: str, name: str
    ) -> str:
        """Returns the media id. urllib3 encodes a form in memory, so the file is streamed into its place."""
        boundary = choose_boundary()
        fields = {"messaging_product": "whatsapp", "type": mime_type, "file": (name, b"", mime_type)}
        form, content_type = urllib3.encode_multipart_formdata(fields, boundary)  # type: ignore[arg-type]
        end = f"\r\n--{boundary}--\r\n".encode()
        body = chain([form.removesuffix(end)], chunks, [end])
        headers = {"Content-Type": content_type, "Content-Length": str(len(form) + size)}
        if not (
            media_id := self.call("POST", phone_number_id, "media", body=body, headers=headers).get("id")
        ):
            raise MetaError("Meta's answer has no media id.")
        return str(media_id)

    def download(self, url: str) -> Generator[bytes, None, None]:
        for _hop in range(MAX_REDIRECTS + 1):
            if not is_media_url(url):
                raise MetaError("Meta named a media host that is not on the list of its own.")
            with self._request("GET", url) as response:
                if location := response.get_redirect_location():
                    url = urljoin(url, location)
                    continue
                if response.status != 200:
                    raise MetaError(f"Meta's media host answered HTTP {response.status}.")
                yield from response.stream(256 * 1024)
                return
        raise MetaError("Meta's media host redirects too often.")

    def call(
        self, method: str, *path: str, query: dict[str, str] | None = None, **body: Any
    ) -> dict[str, Any]:
        """`body` is what urllib3 takes: `json=`, or `body=` with `headers=`."""
        url = "/".join([settings.WHATSAPP_GRAPH_URL, *(quote(part, safe=":") for part in path)])
        url = f"{url}?{urlencode(query)}" if query else url
        with without_connection(), self._request(method, url, **body) as response:
            answer = read_answer(response.read())
        if response.status == 200 and answer:
            return answer
        failure = classify(answer.get("error"), secrets=(self._token,), http_status=response.status)
        code = f"error {failure.meta_code}" if failure.meta_code is not None else f"HTTP {response.status}"
        answered = _("Meta answered %s.") % code
        raise MetaError(f"{answered} {failure.detail}".strip(), failure)

    @contextmanager
    def _request(
        self, method: str, url: str, headers: dict[str, str] | None = None, **body: Any
    ) -> Iterator[urllib3.BaseHTTPResponse]:
        try:
            response = _pool.request(
                method,
                url,
                headers={"Authorization": f"Bearer {self._token}", **(headers or {})},
                timeout=urllib3.Timeout(connect=5, read=settings.WHATSAPP_TIMEOUT),
                redirect=False,
                preload_content=False,
                **body,
            )
            try:
                yield response
            finally:
                response.close()
                response.release_conn()
        except urllib3.exceptions.HTTPError as error:
            raise MetaError(_("Meta could not be reached (%s).") % type(error).__name__) from None


def read_answer(raw: bytes) -> dict[str, Any]:
    """Returns {} when a proxy or an outage answered with something other than a JSON object."""
    try:
        answer = load_json(raw)
    except ValueError:
        return {}
    return answer if isinstance(answer, dict) else {}


def is_media_url(url: str) -> bool:
    """Whether the token may be sent there. The URL is parsed just as urllib3 will parse it."""
    try:
        target, graph = parse_url(url), parse_url(settings.WHATSAPP_GRAPH_URL)
    except ValueError:
        return False
    if (target.scheme, target.host, target.port) == (graph.scheme, graph.host, graph.port):
        return True
    is_https = target.scheme == "https" and target.port in (None, 443)
    return is_https and (target.host or "").endswith(META_MEDIA_HOSTS)

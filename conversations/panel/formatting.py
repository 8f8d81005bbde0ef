"""WhatsApp's marks (*bold*, _italic_, ~struck~, `code`) and links, as HTML. All else stays text."""

import re

from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe

_TAGS = {"*": "strong", "_": "em", "~": "s"}
# No part scans past its next mark, so the time stays linear.
_MARKED = re.compile(
    r"```(?P<block>[^`]+)```"
    r"|`(?P<code>[^`\n]+)`"
    r"""|(?P<link>\bhttps?://[^\s<>"]*[^\s<>"'.,;:!?)*_~])"""
    r"|(?<![^\W_])(?P<marked>\*(?!\s)[^*\n]+(?<!\s)\*|_(?!\s)[^_\n]+(?<!\s)_|~(?!\s)[^~\n]+(?<!\s)~)(?![^\W_])"
)


def whatsapp_html(text: object) -> SafeString:
    source, parts, end = str(text or ""), [], 0
    for match in _MARKED.finditer(source):
        parts += [escape(source[end : match.start()]), _element(match)]
        end = match.end()
    return mark_safe("".join([*parts, escape(source[end:])]))


def _element(match: re.Match[str]) -> str:
    if link := match["link"]:
        return format_html('<a href="{0}" target="_blank" rel="noopener noreferrer">{0}</a>', link)
    if marked := match["marked"]:
        return format_html("<{0}>{1}</{0}>", _TAGS[marked[0]], whatsapp_html(marked[1:-1]))
    return format_html("<code>{}</code>", match["block"] or match["code"])


def without_marks(text: str) -> str:
    def bare(match: re.Match[str]) -> str:
        marked = match["marked"]
        return without_marks(marked[1:-1]) if marked else match["block"] or match["code"] or match["link"]

    return _MARKED.sub(bare, text)

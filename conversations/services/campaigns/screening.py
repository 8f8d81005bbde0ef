"""Decides of each row whether it gets a message, and if not, why."""

import re
from collections.abc import Sequence
from typing import Any

from django.utils.translation import gettext as _

from conversations.models import Campaign, CampaignRow
from conversations.services import consent
from conversations.services.campaigns.mapping import cell_at, values_of
from conversations.services.campaigns.phone_cells import read_phone
from conversations.services.phones import phone_key
from conversations.services.refusals import Invalid
from conversations.whatsapp.content import InvalidContent
from conversations.whatsapp.errors import CAUSES
from conversations.whatsapp.templates import Layout

State = CampaignRow.State
# Excel's and LibreOffice's errors, a column too narrow for its number, and a number cut short.
_NOT_A_VALUE = re.compile(r"#[¡¿]?[A-ZÚ]+(/0)?[!?]|#N/[AD]|Err(or?)?:\d{3}|#{3,}|\d[.,]\d+E\+\d\d")
# Letters that were lost or recoded before the file reached us, or that are in a DOS or Mac code page.
_GARBLED = re.compile(
    "\ufffd|Ã[\x80-\xbf‰‘“š‡ƒ•Š‚]|Â[ºª°¿¡]|â€|ðŸ|[a-z][¤¢‚Ž‡][a-z]"
    r"|(?<!\w)[µçòî¥ƒ][a-z]{3}|[àêîò][A-Z]{2}|[A-Z]{2}[çêîò][A-Z]|[A-Z]Ö[AN]\b"  # Of capitals
    "|[A-Z][\u0260\u02a0\u0360\u04e0\u0520\u06a0]|[\u05a4\u05a5][A-Za-z]"  # Valid UTF-8 only by chance
)


class Screen:
    """Rows pass through it in order, so that the first good row of a phone is the one that counts."""

    def __init__(self, campaign: Campaign) -> None:
        self._campaign, self._country = campaign, campaign.tenant.country
        self._layout = Layout(campaign.template.components, campaign.template.category)
        self._first_rows: dict[str, int] = {}
        self.recipient_count = 0

    def judge(self, rows: Sequence[CampaignRow]) -> list[dict[str, Any]]:
        """The fields that each row should have."""
        verdicts = [self._verdict(row) for row in rows]
        passed = [verdict for verdict in verdicts if verdict["state"] == State.WAITING]
        opted_out = consent.opted_out_phones(self._campaign.tenant_id, [v["phone_key"] for v in passed])
        for verdict in passed:
            if verdict["phone_key"] in opted_out:
                verdict.update(state=State.OPTED_OUT, reason=str(CAUSES["opted_out"].words))
            else:
                self.recipient_count += 1
        return verdicts

    def _verdict(self, row: CampaignRow) -> dict[str, Any]:
        verdict = {"phone": "", "phone_key": "", "state": State.INVALID, "reason": ""}
        if self._campaign.phone_column is None:
            return verdict
        try:
            phone = read_phone(cell_at(row.cells, self._campaign.phone_column), self._country)
            key = phone_key(phone)
            verdict.update(phone=phone, phone_key=key)
            self._check(row)
        except (Invalid, InvalidContent) as error:
            return {**verdict, "reason": str(error)}
        if (first := self._first_rows.setdefault(key, row.number)) != row.number:
            return {**verdict, "state": State.REPEATED, "reason": _("The same phone as row %d.") % first}
        return {**verdict, "state": State.WAITING}

    def _check(self, row: CampaignRow) -> None:
        if row.hidden:
            raise InvalidContent(_("This row is hidden or filtered out in the sheet."))
        if row.shifted:
            raise InvalidContent(
                _("This row has more cells than there are headings. Put values with separators in quotes.")
            )
        values = values_of(row.cells, self._campaign.sources)
        for value in values:
            if _NOT_A_VALUE.fullmatch(value):
                raise InvalidContent(_("A cell shows %s instead of its value.") % value[:40])
            if _GARBLED.search(value):
                raise InvalidContent(
                    _("The accents of %s are garbled. Save the file as CSV UTF-8.") % value[:40]
                )
        self._layout.fill("", "", values)

"""Decides whether each row of a campaign gets a message, and if not, why."""

import re
from collections.abc import Iterable, Sequence
from hashlib import blake2b
from typing import Any

from django.utils.translation import gettext as _

from conversations.models import Campaign, CampaignRow
from conversations.services.campaigns import recent
from conversations.services.campaigns.mapping import column_name, values_of
from conversations.services.campaigns.phone_cells import read_phone
from conversations.services.common.phones import phone_key
from conversations.services.common.refusals import Invalid
from conversations.services.contacts import consent
from conversations.services.spreadsheets.sheets import cell_at
from conversations.text import fold
from conversations.whatsapp.content import InvalidContent
from conversations.whatsapp.errors import CAUSES
from conversations.whatsapp.templates import Layout

State = CampaignRow.State
# Excel's and LibreOffice's errors, a column too narrow for its number, and a number cut short.
_NOT_A_VALUE = re.compile(r"#[¡¿]?[A-ZÚ]+(/0)?[!?]|#N/[AD]|Err(or?)?:\d{3}|#{3,}|\d[.,]\d+E\+\d\d")


class Screen:
    """Validates rows in the file's order, so that the first valid one of several duplicates is kept."""

    def __init__(self, campaign: Campaign) -> None:
        self._campaign, self._country = campaign, campaign.tenant.country
        self._layout = Layout(campaign.template.components, campaign.template.category)
        self._first_rows: dict[int, int] = {}  # By fingerprint
        self._recent = recent.fingerprints(campaign) if campaign.skip_recent else set()
        self._joined_columns = [
            part
            for source in campaign.sources
            if isinstance(source, list)
            for part in source
            if isinstance(part, int)
        ]

    def record_sent(self, rows: Iterable[CampaignRow]) -> None:
        """Records rows that were already sent, so that their duplicates are found."""
        for row in rows:
            values = values_of(row.cells, self._campaign.sources)
            self._first_rows.setdefault(_fingerprint(row.phone_key, values), row.number)

    def check(self, rows: Sequence[CampaignRow]) -> list[dict[str, Any]]:
        """Returns the state, reason, phone and fingerprint to store for each row."""
        verdicts = [self._verdict(row) for row in rows]
        passed = [verdict for verdict in verdicts if verdict["state"] == State.WAITING]
        opted_out = consent.opted_out_phones(self._campaign.tenant_id, [v["phone_key"] for v in passed])
        for verdict in passed:
            if verdict["phone_key"] in opted_out:
                verdict.update(state=State.OPTED_OUT, reason=str(CAUSES["opted_out"].message))
            elif verdict["fingerprint"] in self._recent:
                verdict.update(
                    state=State.RECENT, reason=_("Another campaign has this message for this phone.")
                )
        return verdicts

    def _verdict(self, row: CampaignRow) -> dict[str, Any]:
        verdict: dict[str, Any] = {
            "phone": "",
            "phone_key": "",
            "fingerprint": None,
            "state": State.INVALID,
            "reason": "",
        }
        if self._campaign.phone_column is None:
            return verdict
        try:
            phone = read_phone(cell_at(row.cells, self._campaign.phone_column), self._country)
            verdict.update(phone=phone, phone_key=phone_key(phone))
            values = self._checked_values(row)
        except (Invalid, InvalidContent) as error:
            return {**verdict, "reason": _row_problem(row) or str(error)}
        if problem := _row_problem(row):
            return {**verdict, "reason": problem}
        verdict["fingerprint"] = _fingerprint(verdict["phone_key"], values)
        if (first := self._first_rows.setdefault(verdict["fingerprint"], row.number)) != row.number:
            reason = _("The same phone and message as row %d.") % first
            return {**verdict, "state": State.REPEATED, "reason": reason}
        return {**verdict, "state": State.WAITING}

    def _checked_values(self, row: CampaignRow) -> list[str]:
        for column in self._joined_columns:
            if not (cell := cell_at(row.cells, column)):
                raise InvalidContent(
                    _("The value for %s is empty.") % column_name(self._campaign.headings, column)
                )
            _refuse_error_value(cell)
        values = values_of(row.cells, self._campaign.sources)
        for value in values:
            _refuse_error_value(value)
        self._layout.fill("", "", values)
        return values


def _row_problem(row: CampaignRow) -> str:
    """A problem with the whole row explains any problem in its cells, so it is reported first."""
    if row.hidden:
        return _("This row is hidden or filtered out in the sheet.")
    if row.shifted:
        return _("This row has more cells than there are headings. Join the cells that a separator split.")
    return ""


def _refuse_error_value(value: str) -> None:
    if _NOT_A_VALUE.fullmatch(value):
        raise InvalidContent(_("A cell shows %s instead of its value.") % value[:40])


def _fingerprint(key: str, values: list[str]) -> int:
    """Equal for one phone and one message, whatever its case, accents and spacing."""
    text = " ".join(fold(" \0 ".join([key, *values])).split())
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest(), signed=True)

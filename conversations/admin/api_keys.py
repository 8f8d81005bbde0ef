import json
from datetime import timedelta
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy as _

from conversations import clock
from conversations.admin.base import TenantAdmin, register
from conversations.admin.fields import Checkboxes, MomentField, ago, badge, code, when
from conversations.admin.pages import origin_of, posted
from conversations.admin.snapshots import Facts
from conversations.models import ApiKey, ToolCall
from conversations.models.api_keys import SCOPES, TOOL_SCOPES
from conversations.services.auth.api_key_rotation import VOICE_SETTINGS, issue_like, rotate_key
from conversations.services.auth.api_keys import revoke_key
from conversations.services.common.audit import Action

SCOPE_WORDS = {
    "read": _("read: see conversations, messages and templates"),
    "reply": _("reply: answer in a conversation"),
    "notify": _("notify: send notifications and campaigns"),
    "manage": _("manage: act on conversations, and register event endpoints"),
}
REVOKING = _("A revoked key stops working within a second, for good.")


class KeyForm(forms.ModelForm[ApiKey]):
    scopes = Checkboxes(label=_("Scopes"), choices=[(scope, SCOPE_WORDS[scope]) for scope in SCOPES])
    tools = Checkboxes(
        label=_("MCP tools"),
        choices=[(tool, tool) for tool in TOOL_SCOPES],
        required=False,
        help_text=_("A tool also needs its scope. The choice binds the matching API endpoints too."),
    )
    expires_at = MomentField(label=_("Expires"), required=False, help_text=_("Empty for never."))

    def clean(self) -> None:
        super().clean()
        for name in ("expires_at", "retires_at"):
            moment = self.cleaned_data.get(name)
            if moment and name in self.changed_data and moment <= clock.now():
                self.add_error(name, _("Choose a time in the future."))


class RotatedKeyForm(KeyForm):
    retires_at = MomentField(
        label=_("Stops working"), help_text=_("It was rotated, and works until then beside its replacement.")
    )


class RotateForm(forms.Form):
    hours = forms.TypedChoiceField(
        label=_("The old key stops working"),
        coerce=int,
        initial=24,
        choices=[(0, _("Now")), (1, _("In an hour")), (24, _("In a day")), (168, _("In a week"))],
    )


@register(ApiKey)
class ApiKeyAdmin(TenantAdmin[ApiKey]):
    purpose = _("Agents use a key on /mcp, and back ends on the JSON API.")
    add_words = _("Issue a key")
    allows = ("add", "change")
    row_pages = ("rotate", "revoke")
    list_display = ("name", "start", "state", "allowed", "last_use")
    search_fields = ("name", "prefix")
    ordering = ("-id",)
    actions = ("revoke_selected",)

    def get_fieldsets(self, request: HttpRequest, obj: ApiKey | None = None) -> Any:
        deadline = ("retires_at",) if obj and obj.retires_at else ()
        return (
            (None, {"fields": ("tenant", "name", "scopes", "tools", "expires_at", *deadline)}),
            (_("Voice platforms"), {"fields": VOICE_SETTINGS}),
        )

    def get_form(
        self, request: HttpRequest, obj: ApiKey | None = None, change: bool = False, **kwargs: Any
    ) -> Any:
        form = RotatedKeyForm if obj and obj.retires_at else KeyForm
        return super().get_form(request, obj, change, form=form, **kwargs)

    @admin.display(description=_("Key"))
    def start(self, key: ApiKey) -> str:
        return code(f"{key.prefix}…")

    @admin.display(description=_("status"))
    def state(self, key: ApiKey) -> str:
        if key.revoked_at:
            return badge(_("Revoked key"), "danger")
        if not key.is_live:
            return badge(_("Expired"))
        return badge(_("Will expire"), "warning") if key.ends_at else badge(_("Active"), "success")

    @admin.display(description=_("Scopes"))
    def allowed(self, key: ApiKey) -> str:
        return ", ".join(key.scopes)

    @admin.display(description=_("Last used"))
    def last_use(self, key: ApiKey) -> str:
        return ago(key.last_used_at)

    def tools(self, request: HttpRequest, row: ApiKey) -> list[tuple[Any, str]]:
        pages = [(_("Rotate"), self.url("rotate", row)), (_("Revoke"), self.url("revoke", row))]
        return pages if row.is_live else []

    def row_context(self, request: HttpRequest, row: ApiKey) -> dict[str, Any]:
        return {
            "calls": row.calls.all()[: ToolCall.KEPT_PER_KEY],
            "facts": {
                _("Status"): self.state(row),
                _("Last used"): self.last_use(row),
                _("Tools last listed"): ago(row.tools_listed_at),
                _("Tools it saw"): row.tools_listed_count,
            },
        }

    def decisive_facts(self, row: ApiKey) -> Facts:
        return {
            _("Key"): row,
            _("Scopes"): self.allowed(row),
            _("MCP tools"): ", ".join(row.tools),
            _("Expires"): when(row.expires_at) or _("Never"),
            _("Stops working"): when(row.revoked_at or row.retires_at),
        }

    def get_changeform_initial_data(self, request: HttpRequest) -> dict[str, Any]:
        return {"scopes": ["read", "reply"], "tools": list(TOOL_SCOPES)}

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        if change:
            return super().save_model(request, obj, form, change)
        key, obj.secret = issue_like(obj)
        obj.id, obj.prefix = key.id, key.prefix
        return None

    def response_add(self, request: HttpRequest, obj: Any, post_url_continue: Any = None) -> HttpResponse:
        return self._show_once(request, obj, obj.secret)

    def rotate(self, request: HttpRequest, old: ApiKey) -> HttpResponse:
        def rotate(hours: int) -> HttpResponse:
            key, secret = rotate_key(old, overlap=timedelta(hours=hours))
            self.record(request, Action.ROTATED, old, f"→ {key.prefix}…")
            self.record(request, Action.ADDED, key)
            return self._show_once(request, key, secret)

        words = _("Issues a new key with the same settings and expiry.")
        form, facts = RotateForm(posted(request)), self.decisive_facts(old)
        return self.ask(request, form, rotate, facts=facts, original=old, title=_("Rotate"), words=words)

    def revoke(self, request: HttpRequest, key: ApiKey) -> HttpResponse:
        def revoke() -> HttpResponse:
            self._revoke(request, key)
            return self.done(request, _("The key is revoked."), key)

        return self.confirm(request, key, revoke, _("Revoke"), REVOKING, danger=True)

    @admin.action(description=_("Revoke"), permissions=["change"])
    def revoke_selected(self, request: HttpRequest, queryset: QuerySet[ApiKey]) -> HttpResponse:
        def revoke() -> HttpResponse:
            for key in keys:
                self._revoke(request, key)
            return self.done(request, _("Keys revoked: %d.") % len(keys))

        keys = list(queryset)
        return self.confirm_selected(request, keys, revoke, _("Revoke"), REVOKING)

    def _revoke(self, request: HttpRequest, key: ApiKey) -> None:
        if not key.revoked_at:
            revoke_key(key)
            self.record(request, Action.REVOKED, key)

    def _show_once(self, request: HttpRequest, key: ApiKey, secret: str) -> HttpResponse:
        url = f"{origin_of(request)}/mcp"
        bearer = f"Bearer {secret}"
        server = {"type": "http", "url": url, "headers": {"Authorization": bearer}}
        snippets = {
            _("Key"): secret,
            _("MCP client configuration"): json.dumps({"mcpServers": {"summit-notify": server}}, indent=2),
            "Claude Code": (
                f'claude mcp add --transport http summit-notify {url} --header "Authorization: {bearer}"'
            ),
        }
        if_lost = _("This key cannot be shown again. If you did not copy it, rotate it.")
        return self.show_secret(request, key, snippets, title=_("Your new key"), if_lost=if_lost)

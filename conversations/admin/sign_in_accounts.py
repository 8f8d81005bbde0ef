from typing import Any

from allauth.mfa.models import Authenticator
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy as _

from conversations.admin.base import OperatorAdmin, register
from conversations.admin.fields import ago, badge
from conversations.admin.members import SIGN_OUT, PasswordForm, confirm_sign_out
from conversations.admin.pages import posted
from conversations.admin.scope import user_of
from conversations.models import User
from conversations.services.auth import second_factor, users
from conversations.services.common import audit


@register(User)
class SignInAccountAdmin(OperatorAdmin[User]):
    purpose = _("One for each person, whatever their companies. Invite people under Users.")
    allows = ("change",)
    row_pages = ("password", "second_factor", "sign_out")
    list_display = ("email", "name", "roles", "state", "last_sign_in")
    search_fields = ("email", "name")
    ordering = ("email",)
    fields = ("email", "roles", "name", "is_active")

    def get_queryset(self, request: HttpRequest) -> QuerySet[User]:
        return super().get_queryset(request).prefetch_related("memberships__tenant")

    def get_readonly_fields(self, request: HttpRequest, obj: User | None = None) -> tuple[str, ...]:
        return ("email", "roles", *(["is_active"] if obj == request.user else []))

    @admin.display(description=_("Role"))
    def roles(self, user: User) -> str:
        roles = (f"{member.tenant}: {member.get_role_display()}" for member in user.memberships.all())
        return str(_("Operator")) if user.is_superuser else ", ".join(roles)

    @admin.display(description=_("status"))
    def state(self, user: User) -> str:
        return badge(_("Active"), "success") if user.is_active else badge(_("Blocked"), "danger")

    @admin.display(description=_("Last sign-in"))
    def last_sign_in(self, user: User) -> str:
        return ago(user.last_login)

    def tools(self, request: HttpRequest, row: User) -> list[tuple[Any, str]]:
        tools = [(_("Set a password"), self.url("password", row)), (SIGN_OUT, self.url("sign_out", row))]
        if Authenticator.objects.filter(user=row).exists():
            tools.append((_("Remove the second factor"), self.url("second_factor", row)))
        return tools

    def record(self, request: HttpRequest, action: str, row: User, detail: str = "") -> None:
        audit.record_for_account(action, row, by=user_of(request), detail=detail)

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        if "is_active" in form.changed_data:  # Else unblocking would revive the sessions from before.
            users.end_sessions(obj)

    def sign_out(self, request: HttpRequest, user: User) -> HttpResponse:
        return confirm_sign_out(self, request, user, user)

    def password(self, request: HttpRequest, user: User) -> HttpResponse:
        def set_password(password: str) -> HttpResponse:
            users.set_password(user, password, by_admin_of=None)
            self.record(request, audit.Action.CHANGED, user, "password")
            return self.done(request, _("The password is set."), user)

        form = PasswordForm(posted(request))
        return self.ask(request, form, set_password, original=user, title=_("Set a password"))

    def second_factor(self, request: HttpRequest, user: User) -> HttpResponse:
        def remove() -> HttpResponse:
            second_factor.remove(user, by=user_of(request))
            return self.done(request, _("The second factor is removed."), user)

        words = _(
            "For someone who lost their phone and their recovery codes. Be sure that it is they who ask."
        )
        return self.confirm(request, user, remove, _("Remove the second factor"), words, danger=True)

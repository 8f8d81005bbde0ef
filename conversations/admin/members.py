"""A tenant's people. Its admin decides their role there, and nothing about an account that is not its own."""

from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth import update_session_auth_hash
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy as _

from conversations.admin.base import TenantAdmin, register
from conversations.admin.fields import SecretField, ago
from conversations.admin.pages import posted
from conversations.admin.scope import user_of
from conversations.admin.snapshots import Facts
from conversations.models import Membership, User
from conversations.services.auth import users
from conversations.services.common.audit import Action
from conversations.services.inbox import colleagues

ROLE_HELP = _("Staff answer customers. Supervisors also oversee the team. Admins also manage all of this.")
SIGN_OUT = _("Sign out everywhere")


class PasswordForm(forms.Form):
    password = SecretField(_("New password"), strip=False, help_text=_("It signs them out everywhere."))


@register(Membership)
class MemberAdmin(TenantAdmin[Membership]):
    purpose = _("Who may sign in, and with which role.")
    allows = ("change", "delete")
    delete_title = _("Remove")
    delete_words = _("They are signed out everywhere, and their conversations are unassigned.")
    row_pages = ("password", "sign_out")
    list_display = ("email", "name", "role", "last_sign_in")
    list_select_related = ("user",)
    list_filter = ("role",)
    search_fields = ("user__email", "user__name")
    ordering = ("user__email", "id")
    fields = ("role",)

    @admin.display(description=_("email"), ordering="user__email")
    def email(self, member: Membership) -> str:
        return member.user.email

    @admin.display(description=_("name"), ordering="user__name")
    def name(self, member: Membership) -> str:
        return member.user.name

    @admin.display(description=_("Last sign-in"))
    def last_sign_in(self, member: Membership) -> str:
        return "" if member.user.is_superuser else ago(member.user.last_login)

    def has_change_permission(self, request: HttpRequest, obj: Membership | None = None) -> bool:
        """Not one's own role, so that a tenant is not left without an admin."""
        user = user_of(request)
        is_own = obj is not None and obj.user_id == user.id and not user.is_superuser
        return super().has_change_permission(request, obj) and not is_own

    def has_delete_permission(self, request: HttpRequest, obj: Membership | None = None) -> bool:
        return self.has_change_permission(request, obj)

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        return super().formfield_for_dbfield(db_field, request, help_text=ROLE_HELP, **kwargs)

    def construct_change_message(
        self, request: HttpRequest, form: Any, formsets: Any, add: bool = False
    ) -> Any:
        return f"{form.initial['role']} → {form.instance.role}" if form.changed_data else ""

    def decisive_facts(self, row: Membership) -> Facts:
        return {_("Email"): row, _("Company"): row.tenant, _("Role"): row.get_role_display()}

    def delete_model(self, request: HttpRequest, obj: Membership) -> None:
        colleagues.remove_member(obj)

    def tools(self, request: HttpRequest, row: Membership) -> list[tuple[Any, str]]:
        tools = [(_("Set a password"), self.url("password", row))] if _holds_password(row) else []
        return tools if row.user.is_superuser else [*tools, (SIGN_OUT, self.url("sign_out", row))]

    def sign_out(self, request: HttpRequest, member: Membership) -> HttpResponse:
        if member.user.is_superuser:
            raise PermissionDenied
        return confirm_sign_out(self, request, member, member.user)

    def password(self, request: HttpRequest, member: Membership) -> HttpResponse:
        def set_password(password: str) -> HttpResponse:
            users.set_password(member.user, password, by_admin_of=member.tenant)
            self.record(request, Action.CHANGED, member, "password")
            return self.done(request, _("The password is set."), member)

        if not _holds_password(member):
            raise PermissionDenied
        form = PasswordForm(posted(request))
        return self.ask(request, form, set_password, original=member, title=_("Set a password"))


def confirm_sign_out(pages: TenantAdmin[Any], request: HttpRequest, row: Any, user: User) -> HttpResponse:
    def sign_out() -> HttpResponse:
        users.end_sessions(user)
        pages.record(request, Action.SIGNED_OUT_EVERYWHERE, row)
        if user == request.user:
            update_session_auth_hash(request, user)
            return pages.done(request, _("You are signed out everywhere but here."), row)
        return pages.done(request, _("%s is signed out everywhere.") % user.email, row)

    words = _("Ends their sessions in every browser, such as on a lost phone. They can sign in again.")
    return pages.confirm(request, row, sign_out, SIGN_OUT, words)


def _holds_password(member: Membership) -> bool:
    return users.may_set_password(member.tenant_id, member.user)

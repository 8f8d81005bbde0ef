"""A tenant's people. Its admin decides their role there, and nothing about an account that is not its own."""

from typing import Any

from allauth.account.forms import ResetPasswordForm
from django import forms
from django.conf import settings
from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db.transaction import atomic
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy as _

from conversations.admin.base import TenantAdmin, register
from conversations.admin.fields import SecretField, ago, tenant_field
from conversations.admin.pages import posted
from conversations.admin.scope import user_of
from conversations.admin.snapshots import Facts
from conversations.models import Membership, Tenant
from conversations.services import users
from conversations.services.audit import Action
from conversations.services.refusals import Invalid

ROLE_HELP = _("Staff answer customers. Supervisors also oversee the team. Admins also manage all of this.")


class AddForm(forms.Form):
    email = forms.EmailField(label=_("Email"))
    name = forms.CharField(label=_("Name"), max_length=200, required=False)
    role = forms.ChoiceField(label=_("Role"), choices=Membership.Role.choices, help_text=ROLE_HELP)
    password = SecretField(
        _("First password"),
        required=False,
        strip=False,
        help_text=_(
            "Leave it empty for single sign-on, or to email them a link if this server sends email. "
            "Someone who already has an account keeps their password."
        ),
    )

    def __init__(self, request: HttpRequest) -> None:
        super().__init__(posted(request))
        self.fields = {"tenant": tenant_field(request), **self.fields}


class PasswordForm(forms.Form):
    password = SecretField(_("New password"), strip=False, help_text=_("It signs them out everywhere."))


@register(Membership)
class MemberAdmin(TenantAdmin[Membership]):
    purpose = _("Who may sign in, and with which role.")
    add_words = _("Add a user")
    row_pages = ("password",)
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
        users.remove_member(obj)

    def tools(self, request: HttpRequest, row: Membership) -> list[tuple[Any, str]]:
        return [(_("Set a password"), self.url("password", row))] if _holds_password(row) else []

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        def add(tenant: Tenant, email: str, name: str, role: str, password: str) -> HttpResponse:
            with atomic():
                known = users.find_user(email)
                if known and known.memberships.filter(tenant=tenant).exists():
                    raise Invalid("email", str(_("This person is already on the team.")))
                if not (known or password or settings.EMAIL_URL or settings.OIDC_ISSUER):
                    reason = _("Give a first password: this server has no email and no single sign-on.")
                    raise Invalid("password", str(reason))
                member = users.add_member(tenant, email=email, role=role, name=name)
                if password and not known:
                    by_admin_of = None if user_of(request).is_superuser else tenant
                    users.set_password(member.user, password, by_admin_of=by_admin_of)
                self.record(request, Action.ADDED, member, role)
            if known:
                return self.done(request, _("%s is added, and signs in as before.") % member)
            if (
                not password
                and settings.EMAIL_URL
                and (link := ResetPasswordForm({"email": email})).is_valid()
            ):
                link.save(request)
                return self.done(request, _("%s is added, and gets an email to choose a password.") % member)
            return self.done(request, _("%s is added.") % member)

        return self.ask(request, AddForm(request), add, title=self.add_words)

    def password(self, request: HttpRequest, member: Membership) -> HttpResponse:
        def set_password(password: str) -> HttpResponse:
            users.set_password(member.user, password, by_admin_of=member.tenant)
            self.record(request, Action.CHANGED, member, "password")
            return self.done(request, _("The password is set."), member)

        if not _holds_password(member):
            raise PermissionDenied
        form = PasswordForm(posted(request))
        return self.ask(request, form, set_password, original=member, title=_("Set a password"))


def _holds_password(member: Membership) -> bool:
    """Whether this tenant chose the account's password, and so the account can be in no other."""
    return member.user.password_set_by_id == member.tenant_id and not member.user.is_superuser

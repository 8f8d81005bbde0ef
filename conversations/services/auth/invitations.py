"""An admin invites an address, and learns nothing of its account unless its owner accepts."""

import logging
from dataclasses import dataclass
from datetime import timedelta

from django.conf import settings
from django.core import mail, signing
from django.urls import reverse
from django.utils.translation import gettext as _

from conversations import clock
from conversations.db.changes import retry_races, transaction
from conversations.db.pool import without_connection
from conversations.models import Invitation, Membership, Tenant, User
from conversations.services.auth import users
from conversations.services.common import audit
from conversations.services.common.admin_emails import subject_line
from conversations.services.common.refusals import Forbidden, Invalid, NotFound, Refusal
from conversations.services.events.emit import redraw_panels

logger = logging.getLogger(__name__)

VALID_FOR = timedelta(days=7)
_SALT = "invitation"


@dataclass(frozen=True)
class Link:
    """An invitation as it was opened. Admins can copy a link, but never see the one that is emailed."""

    invitation: Invitation
    was_emailed: bool

    @property
    def known_to(self) -> Tenant | None:
        """The tenant whose admin may be the one who opened it."""
        return None if self.was_emailed else self.invitation.tenant


@retry_races
def invite(tenant: Tenant, *, email: str, role: str, by: User, allows_password: bool = True) -> Invitation:
    email = email.lower()
    with transaction():
        if tenant.memberships.filter(user__email=email).exists():
            raise Invalid("email", _("This person is already on the team."))
        if tenant.invitations.filter(email=email).exists():
            raise Invalid("email", _("This address is already invited. See Invitations to send it again."))
        invitation = tenant.invitations.create(
            email=email,
            role=role,
            allows_password=allows_password,
            invited_by=by,
            expires_at=clock.now() + VALID_FOR,
        )
        audit.record(audit.Action.INVITED, tenant_id=tenant.id, by=by, target=invitation, detail=role)
    return invitation


def renew(invitation: Invitation, *, by: User) -> None:
    """Links that were made before keep their own expiry."""
    with transaction() as changes:
        changes.set(
            invitation, invited_by_id=by.id, expires_at=clock.now() + VALID_FOR, mail=Invitation.Mail.NOT_SENT
        )
        audit.record(
            audit.Action.INVITED,
            tenant_id=invitation.tenant_id,
            by=by,
            target=invitation,
            detail=invitation.role,
        )


def path_of(link: Link) -> str:
    signed = [link.invitation.id.hex, link.was_emailed, int(link.invitation.expires_at.timestamp())]
    return reverse("accept_invitation", args=[signing.Signer(salt=_SALT, sep=".").sign_object(signed)])


def send_email(invitation: Invitation, origin: str) -> None:
    """Sets `invitation.mail` to the outcome. `origin` is this server's address."""
    if not settings.EMAIL_URL:
        return
    names = {"inviter": invitation.inviter, "company": invitation.tenant}
    paragraphs = [
        _("%(inviter)s invites you to join %(company)s on Summit Notify.") % names,
        _("To accept, open this link within 7 days:"),
        origin + path_of(Link(invitation, was_emailed=True)),
        _("If you do not want to join, ignore this email. They learn nothing about you."),
    ]
    subject = subject_line(_("Invitation to join %(company)s") % names)
    outcome = Invitation.Mail.SENT
    try:
        with without_connection():
            mail.send_mail(subject, "\n\n".join(paragraphs), None, [invitation.email])
    except OSError as error:
        logger.error("An invitation was not emailed (%s). Check EMAIL_URL", type(error).__name__)
        outcome = Invitation.Mail.FAILED
    with transaction() as changes:
        changes.set(invitation, mail=outcome)


def open_link(token: str) -> Link:
    try:
        invitation_id, was_emailed, expires = signing.Signer(salt=_SALT, sep=".").unsign_object(token)
    except signing.BadSignature:
        raise _ended() from None
    invitation = Invitation.objects.select_related("tenant", "invited_by").filter(id=invitation_id).first()
    if invitation is None or expires <= clock.now().timestamp():
        raise _ended()
    return Link(invitation, was_emailed)


def may_choose_password(invitation: Invitation) -> bool:
    """True for a new account, and for one that this tenant made and that now belongs to no tenant."""
    user = users.find_user(invitation.email)
    return invitation.allows_password and (
        user is None or (users.may_set_password(invitation.tenant_id, user) and not user.memberships.exists())
    )


def must_change_password(invitation: Invitation, user: User) -> bool:
    """Another tenant's admin may know the present one, and could then sign in to this tenant."""
    return user.password_set_by_id not in (None, invitation.tenant_id)


@retry_races
def accept_with_new_account(link: Link, *, name: str, password: str) -> User:
    with transaction():
        invitation = _lock(link)
        if not may_choose_password(invitation):
            raise Refusal("has_account", _("This address already has an account. Sign in to accept."))
        user = users.find_user(invitation.email) or User.objects.create_user(invitation.email)
        user.name = name or user.name
        user.save(update_fields=["name"])
        users.set_password(user, password, by_admin_of=link.known_to)
        _join(invitation, user)
    return user


def accept(link: Link, user: User, *, password: str = "") -> None:
    """For someone who is signed in. Give a new `password` when `must_change_password` says so."""
    if user.email != link.invitation.email:
        raise Forbidden(_("This invitation is for another address."))
    if password and user.check_password(password):
        raise Invalid("password", _("Choose a password other than your present one."))
    with transaction():
        invitation = _lock(link)
        if must_change_password(invitation, user):
            users.set_password(user, password, by_admin_of=link.known_to)
        _join(invitation, user)


def _lock(link: Link) -> Invitation:
    if invitation := Invitation.objects.select_for_update().filter(id=link.invitation.id).first():
        return invitation
    raise _ended()


def _join(invitation: Invitation, user: User) -> None:
    tenant_id, role = invitation.tenant_id, invitation.role
    member, is_new = Membership.objects.get_or_create(tenant_id=tenant_id, user=user, defaults={"role": role})
    if is_new:
        audit.record(audit.Action.ADDED, tenant_id=tenant_id, by=user, target=member, detail=role)
        redraw_panels(tenant_id)
    invitation.delete()


def _ended() -> NotFound:
    return NotFound(_("It was already accepted, it was cancelled, or its 7 days are over."))

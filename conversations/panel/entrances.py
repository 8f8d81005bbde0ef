"""Addresses that name no company. Each leads to one that does."""

from typing import cast
from uuid import UUID

from django.contrib.auth.decorators import login_required
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache

from conversations.models import Conversation, MergedConversation, User
from conversations.panel.access import refused
from conversations.services.auth.users import tenants_of
from conversations.services.common.refusals import Forbidden, NotFound

LAST_COMPANY_COOKIE = "company"


@never_cache
@login_required
def home(request: HttpRequest, page: str = "inbox") -> HttpResponse:
    """Chooses the company whose inbox this browser opened last, or else the user's oldest."""
    user = _user_of(request)
    tenants = tenants_of(user).order_by("created_at")
    slugs = list(tenants.values_list("slug", flat=True))
    if slugs:
        last = request.COOKIES.get(LAST_COMPANY_COOKIE)
        return redirect(f"panel:{page}", last if last in slugs else slugs[0])
    if user.is_superuser:
        words = _("There is no company yet. Connect a WhatsApp number in the admin to begin.")
    else:
        words = _("You do not belong to any company yet. Ask an admin to add you.")
    return refused(request, Forbidden(words))


@never_cache
@login_required
def conversation(request: HttpRequest, conversation_id: UUID) -> HttpResponse:
    """Lets a program link to a conversation by its id alone."""
    merged_into = MergedConversation.objects.filter(id=conversation_id).values("conversation")
    found = Conversation.objects.filter(
        Q(id=conversation_id) | Q(id__in=merged_into), tenant__in=tenants_of(_user_of(request))
    )
    if slug := found.values_list("tenant__slug", flat=True).first():
        return redirect("panel:conversation", slug, conversation_id)
    return refused(request, NotFound(_("Conversation not found.")))


def _user_of(request: HttpRequest) -> User:
    return cast(User, request.user)

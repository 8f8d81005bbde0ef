"""A form takes effect once, however often a reload or a double click sends it."""

import time
from collections.abc import Callable

from django.conf import settings
from django.contrib import messages
from django.core.cache import cache
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from conversations.admin import snapshots
from conversations.db.pool import without_connection

LONGEST_WAIT = 120  # Seconds after which the first submission's process is taken to have died


def handle_once(request: HttpRequest, view: Callable[[], HttpResponse]) -> HttpResponse:
    """A repeat waits for the first submission, and runs only if that one was refused."""
    if snapshots.FIELD not in request.POST:
        return view()
    # The hash is keyed because a form may hold a password.
    sent = f"{request.get_full_path()} {request.POST.urlencode()}"
    key = "admin-form:" + salted_hmac("admin-form", sent, algorithm="sha256").hexdigest()
    while not cache.add(key, None, LONGEST_WAIT):
        if outcome := cache.get(key):
            url, advice = outcome
            words = _("This form had already been sent, so nothing was done again.")
            messages.warning(request, f"{words} {advice}")
            return redirect(url)
        with without_connection():
            time.sleep(0.1)
    outcome = None
    try:
        response = view()
        outcome = _outcome_of(response)
        return response
    finally:
        if outcome:
            cache.set(key, outcome, settings.SESSION_COOKIE_AGE)
        else:
            cache.delete(key)


def mark_as_done(response: HttpResponse, *, url: str, advice: str) -> HttpResponse:
    """For a form that took effect and answers with a page. A repeat goes to `url`, and is told `advice`."""
    vars(response)["outcome"] = url, advice
    return response


def _outcome_of(response: HttpResponse) -> tuple[str, str] | None:
    """Any other form redirects when it has taken effect."""
    return (response["Location"], "") if response.status_code == 302 else vars(response).get("outcome")

from django.conf import settings
from django.contrib.sessions import middleware
from django.http import HttpRequest, HttpResponse


class SessionMiddleware(middleware.SessionMiddleware):
    """Deletes the session's cookie only when this request ended the session, as signing out does.

    Django also deletes a cookie that it does not know. But signing in or changing a password replaces the
    cookie, and another tab's request may still be on its way with the old one. Its answer would then delete
    the new cookie, and sign the user out.
    """

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        response = super().process_response(request, response)
        if request.session.is_empty() and not request.session.modified:
            response.cookies.pop(settings.SESSION_COOKIE_NAME, None)
        return response

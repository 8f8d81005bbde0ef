from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from conversations.models import User
from conversations.services.auth import access_tokens
from conversations.services.common.actors import Actor


class AccessTokenAuthentication(BaseAuthentication):
    """An access token of the OpenID Connect provider acts as its user."""

    def authenticate(self, request: Request) -> tuple[User, Actor] | None:
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not access_tokens.is_access_token(token):
            return None
        try:
            user = access_tokens.user_of(token.strip())
        except access_tokens.BadToken as refusal:
            raise AuthenticationFailed(refusal.message) from None
        return user, access_tokens.actor_for(user, request.headers.get("X-Tenant", ""))

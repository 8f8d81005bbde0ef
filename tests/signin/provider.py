"""A local OpenID Connect provider, on Authlib's server. It checks the client's secret and PKCE."""

import secrets
import threading
import time
from types import SimpleNamespace
from urllib.parse import parse_qs, urlencode, urlsplit

import flask
import requests
from authlib.integrations.flask_oauth2 import AuthorizationServer
from authlib.oauth2.rfc6749 import AuthorizationCodeGrant, ClientMixin
from authlib.oauth2.rfc7636 import CodeChallenge, create_s256_code_challenge
from authlib.oidc.core import AuthorizationCodeMixin, OpenIDCode, UserInfo
from joserfc import jwt
from joserfc.jwk import KeySet, RSAKey
from werkzeug.serving import make_server

AUDIENCE, CLIENT_SECRET = "summit-notify-api", "the-client-secret"


class Client(SimpleNamespace, ClientMixin):
    def get_client_id(self):
        return self.id

    def get_allowed_scope(self, scope):
        return scope

    def check_client_secret(self, secret):
        return secret == CLIENT_SECRET

    def _allowed(self, *_):
        return True

    check_redirect_uri = check_response_type = check_grant_type = check_endpoint_auth_method = _allowed


class Code(SimpleNamespace, AuthorizationCodeMixin):
    code_challenge = code_challenge_method = nonce = None

    def get_redirect_uri(self):
        return self.redirect_uri

    def get_scope(self):
        return self.scope

    def get_nonce(self):
        return self.nonce

    def _unknown(self):
        return None

    get_auth_time = get_acr = get_amr = _unknown


class CodeGrant(AuthorizationCodeGrant):
    TOKEN_ENDPOINT_AUTH_METHODS = ["client_secret_basic", "client_secret_post"]
    codes = {}

    def save_authorization_code(self, code, request):
        self.codes[code] = Code(code=code, subject=request.user, **request.payload.data)

    def query_authorization_code(self, code, client):
        return self.codes.get(code)

    def delete_authorization_code(self, code):
        del self.codes[code.code]

    def authenticate_user(self, code):
        return code.subject


class IdTokens(OpenIDCode):
    def __init__(self, provider):
        super().__init__()
        self.provider = provider

    def get_client_claims(self, client):
        return {"iss": self.provider.url, "aud": client.id}

    def generate_user_info(self, user, scope, claims=None):
        return UserInfo(self.provider.about(user))


class Provider:
    def __init__(self):
        self.key, self._users, self._token_claims = RSAKey.generate_key(auto_kid=True), {}, {}
        self._server = make_server("127.0.0.1", 0, self._app(), threaded=True)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def stop(self):
        self._server.shutdown()
        self._server.server_close()

    def add_user(self, subject, **claims):
        self._users[subject] = claims

    def about(self, subject):
        return {"sub": subject, **self._users.get(subject, {})}

    def token(self, subject, **claims):
        """An access token, got as another application of the company would get it."""
        self._token_claims = claims
        client = {"client_id": "another-app", "redirect_uri": f"{self.url}/back"}
        verifier = secrets.token_urlsafe(40)
        proof = {"code_challenge": create_s256_code_challenge(verifier), "code_challenge_method": "S256"}
        query = urlencode({**client, **proof, "response_type": "code", "scope": "openid"})
        granted = requests.post(f"{self.url}/authorize?{query}", {"sub": subject}, allow_redirects=False)
        code = parse_qs(urlsplit(granted.headers["Location"]).query)["code"]
        form = {
            **client,
            "client_secret": CLIENT_SECRET,
            "grant_type": "authorization_code",
            "code": code,
            "code_verifier": verifier,
        }
        token = requests.post(f"{self.url}/token", form).json()["access_token"]
        self._token_claims = {}
        return token

    def _access_token(self, user, **_):
        claims = {
            "iss": self.url,
            "sub": user,
            "aud": AUDIENCE,
            "exp": time.time() + 600,
            **self._token_claims,
        }
        given = {name: value for name, value in claims.items() if value is not None}
        return jwt.encode({"alg": "RS256", "typ": "at+jwt", "kid": self.key.kid}, given, self.key)

    def _app(self):
        app = flask.Flask(__name__)
        app.config["OAUTH2_ACCESS_TOKEN_GENERATOR"] = self._access_token
        server = AuthorizationServer(app, query_client=lambda id: Client(id=id), save_token=lambda *_: None)
        server.resolve_jwks = lambda: self.key
        server.register_grant(CodeGrant, [IdTokens(self), CodeChallenge()])

        @app.get("/.well-known/openid-configuration")
        def discovery():
            paths = {
                "authorization_endpoint": "authorize",
                "token_endpoint": "token",
                "userinfo_endpoint": "userinfo",
                "jwks_uri": "keys",
            }
            return {"issuer": self.url, **{name: f"{self.url}/{path}" for name, path in paths.items()}}

        @app.get("/keys")
        def keys():
            return KeySet([self.key]).as_dict(private=False)

        @app.route("/authorize", methods=["GET", "POST"])
        def authorize():
            """An empty `sub` refuses."""
            if flask.request.method == "GET":
                return '<form method="post"><input name="sub"></form>'
            grant = server.get_authorization_grant(server.create_oauth2_request(None))
            return server.create_authorization_response(
                grant=grant, grant_user=flask.request.form["sub"] or None
            )

        @app.post("/token")
        def token():
            return server.create_token_response()

        @app.get("/userinfo")
        def userinfo():
            return self.about(jwt.decode(flask.request.authorization.token, self.key).claims["sub"])

        return app

"""Django's settings. docs/configuration.md lists the environment variables."""

from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import django_stubs_ext
from django.conf import global_settings
from platformdirs import user_data_dir

from summit_notify import data_dir, environment

django_stubs_ext.monkeypatch()
env = environment.Env()

PACKAGE_DIR = Path(__file__).resolve().parent
DATA_DIR = Path(env.str("DATA_DIR", user_data_dir("summit-notify"))).expanduser().resolve()

# Storage

DATABASES: dict[str, dict[str, Any]]
env.require_together("DATABASE_URL", "SECRET_KEY", "ENCRYPTION_KEYS")
if "DATABASE_URL" in env:
    DATABASES = {"default": env("DATABASE_URL", environment.postgresql_url)}
    DATABASES["default"]["ENGINE"] = "conversations.db.postgresql"
    DATABASES["default"]["OPTIONS"] = {
        "connect_timeout": 5,
        # Without keepalives, a query could wait two hours for a server that vanished in a failover.
        "keepalives_idle": 10,
        "keepalives_interval": 5,
        "keepalives_count": 4,
        "tcp_user_timeout": 30_000,
        "prepare_threshold": 1,
        **DATABASES["default"].get("OPTIONS", {}),
    }
else:
    env.ENVIRON = data_dir.generated_secrets(DATA_DIR) | env.ENVIRON
    DATABASES = {
        "default": {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": data_dir.private_file(DATA_DIR / "summit-notify.sqlite3"),
            "OPTIONS": {
                "transaction_mode": "IMMEDIATE",
                "timeout": 30,
                "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
            },
        }
    }
DATABASES["default"]["CONN_MAX_AGE"] = None
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

# Sign-in throttling keeps its counts in the database, so that it still works while Redis is down.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "conversations_cache",
        "OPTIONS": {"MAX_ENTRIES": 1_000_000},
    }
}

REDIS_URL = env("REDIS_URL", environment.url("redis", "rediss"), "")

MEDIA_ROOT = DATA_DIR / "media"
FILE_UPLOAD_PERMISSIONS = 0o600
FILE_UPLOAD_DIRECTORY_PERMISSIONS = 0o700

env.require_together("S3_ENDPOINT_URL", "S3_BUCKET")
env.require_together("S3_ACCESS_KEY_ID", "S3_BUCKET", "S3_SECRET_ACCESS_KEY")
env.require_together("S3_SECRET_ACCESS_KEY", "S3_ACCESS_KEY_ID")
if "S3_BUCKET" in env:
    STORAGES = {
        **global_settings.STORAGES,
        "default": {
            "BACKEND": "summit_notify.s3.Storage",
            "OPTIONS": {
                "bucket_name": env.str("S3_BUCKET"),
                "endpoint_url": env("S3_ENDPOINT_URL", environment.http_url, None),
                "region_name": env.str("S3_REGION", "us-east-1"),
                "access_key": env.str("S3_ACCESS_KEY_ID", None),
                "secret_key": env.str("S3_SECRET_ACCESS_KEY", None),
            },
        },
    }

# Security

SECRET_KEY = env.str("SECRET_KEY")
ENCRYPTION_KEYS = env("ENCRYPTION_KEYS", environment.fernet_keys)

PUBLIC_URL = env("PUBLIC_URL", environment.origin, "")
LOOPBACK_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
# Loopback stays allowed, for health checks from the same machine.
ALLOWED_HOSTS = [*LOOPBACK_HOSTS]
CSRF_TRUSTED_ORIGINS = []
if PUBLIC_URL:
    _public = urlsplit(PUBLIC_URL)
    ALLOWED_HOSTS.append(f"[{_public.hostname}]" if "[" in _public.netloc else str(_public.hostname))
    CSRF_TRUSTED_ORIGINS.append(f"{_public.scheme}://{_public.netloc.lower()}")
if PUBLIC_URL.startswith("https:"):
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = SECURE_SSL_REDIRECT = True
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
METRICS_TOKEN = env.str("METRICS_TOKEN", "")

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "img-src": ["'self'", "blob:", "data:"],  # For previews of pictures and the second factor's QR code
        "object-src": ["'none'"],
        "base-uri": ["'none'"],
        "frame-ancestors": ["'none'"],
        "form-action": ["'self'"],
    }
}

# Sign-in

AUTH_USER_MODEL = "conversations.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
PASSWORD_RESET_TIMEOUT = 2 * 3600
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "/"
ACCOUNT_LOGOUT_REDIRECT_URL = LOGIN_URL
ACCOUNT_ADAPTER = "conversations.signin.adapters.AccountAdapter"
ACCOUNT_USER_MODEL_USERNAME_FIELD = None
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*"]
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_EMAIL_UNKNOWN_ACCOUNTS = False
ACCOUNT_EMAIL_SUBJECT_PREFIX = "[Summit Notify] "
ACCOUNT_SESSION_REMEMBER = True
MFA_ADAPTER = "conversations.signin.adapters.SecondFactorAdapter"
MFA_TOTP_ISSUER = "Summit Notify"
MFA_TOTP_TOLERANCE = 1
# Throttling counts by the address that the outermost of our own proxies saw.
ALLAUTH_TRUSTED_PROXY_COUNT = env(
    "PROXY_COUNT", environment.count, 1 if PUBLIC_URL.startswith("https:") else 0
)

env.require_together("OIDC_CLIENT_ID", "OIDC_ISSUER", "OIDC_CLIENT_SECRET")
env.require_together("OIDC_CLIENT_SECRET", "OIDC_CLIENT_ID")
env.require_together("OIDC_AUDIENCE", "OIDC_ISSUER")
OIDC_ISSUER = env("OIDC_ISSUER", environment.http_url, "")
OIDC_CLIENT_ID = env.str("OIDC_CLIENT_ID", "")
OIDC_AUDIENCE = env.str("OIDC_AUDIENCE", "")
if not OIDC_AUDIENCE:
    env.require_together("OIDC_ISSUER", "OIDC_CLIENT_ID")
if OIDC_CLIENT_ID:
    SOCIALACCOUNT_ADAPTER = "conversations.signin.openid.Adapter"
    SOCIALACCOUNT_LOGIN_ON_GET = True  # The Content-Security-Policy lets no form redirect to another site.
    _provider = {
        "provider_id": "sso",
        "name": "OpenID Connect",
        "client_id": OIDC_CLIENT_ID,
        "secret": env.str("OIDC_CLIENT_SECRET"),
        "settings": {"server_url": OIDC_ISSUER, "oauth_pkce_enabled": True},
    }
    SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": [_provider]}}

# Limits

DATA_UPLOAD_MAX_MEMORY_SIZE = 4 * 1024 * 1024
MAX_UPLOAD_BYTES = 101 * 1024 * 1024  # Meta's largest document, plus its multipart headers
API_RATE_LIMIT = int(env("API_RATE_LIMIT", environment.positive_number, 6000))
API_KEY_CACHE_SECONDS = 0.5  # How long another process may still accept a key that was revoked

# The JSON API and events

ALLOW_PRIVATE_ENDPOINTS = env("ALLOW_PRIVATE_ENDPOINTS", environment.flag, False)
REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "conversations.api.access.KeyAuthentication",
        *(["conversations.api.access_tokens.AccessTokenAuthentication"] if OIDC_AUDIENCE else []),
    ],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "conversations.api.openapi.ApiSchema",
    "UNAUTHENTICATED_USER": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Summit Notify",
    "DESCRIPTION": "WhatsApp conversations, notifications and events. Authorize with an API key.",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "SERVE_INCLUDE_SCHEMA": False,
    "SORT_OPERATIONS": False,
    "SORT_OPERATION_PARAMETERS": False,
    "POSTPROCESSING_HOOKS": [],  # The default hook would move each field's choices into a component.
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "SWAGGER_UI_SETTINGS": {"deepLinking": True, "defaultModelsExpandDepth": -1, "validatorUrl": None},
}

# Meta

WHATSAPP_GRAPH_URL = env("WHATSAPP_GRAPH_URL", environment.http_url, "https://graph.facebook.com/v26.0")
WHATSAPP_TIMEOUT = env("WHATSAPP_TIMEOUT", environment.positive_number, 30)

# Email

EMAIL_URL = env("EMAIL_URL", environment.url("smtp+tls", "smtp+ssl", "smtp"), "")
vars().update(env.email_url_config(EMAIL_URL or "dummymail://"))  # The dummy backend drops every email.
EMAIL_TIMEOUT = 10
DEFAULT_FROM_EMAIL = env.str(
    "EMAIL_FROM", f"Summit Notify <no-reply@{urlsplit(PUBLIC_URL).hostname or 'localhost'}>"
)

# The application

INSTALLED_APPS = [
    "conversations",
    "django.contrib.admin.apps.SimpleAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django_htmx",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    *(["allauth.socialaccount.providers.openid_connect"] if OIDC_CLIENT_ID else []),
]
MIDDLEWARE = [
    "summit_notify.middleware.skip_for_api_clients",
    "conversations.panel.idle_polls.middleware",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "conversations.signin.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "conversations.panel.locale.UserLocaleMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
ROOT_URLCONF = "summit_notify.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # The wheel carries the checkout's templates/ inside this package.
        "DIRS": [PACKAGE_DIR / "templates", PACKAGE_DIR.parent / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "libraries": {"panel": "conversations.panel.tags"},
        },
    }
]
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True  # So that no collectstatic step is needed

LANGUAGE_CODE = "en"
LANGUAGES = [("es", "Español"), ("en", "English")]
LOCALE_PATHS = [PACKAGE_DIR / "locale"]
TIME_ZONE = "UTC"

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"json": {"()": "summit_notify.logs.JsonFormatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "conversations": {"level": "INFO"},
        "summit_notify": {"level": "INFO"},
        "_granian": {"level": "ERROR"},
        "django": {"handlers": [], "level": "ERROR"},
    },
}

"""The product's settings and tables, so that only the way of building differs."""

from summit_notify.settings import *  # noqa: F403

MIDDLEWARE = [name for name in MIDDLEWARE if "skip_for_api_clients" not in name]  # noqa: F405
ROOT_URLCONF = "benchmarks.baselines.webhook_view"
REST_FRAMEWORK = {"DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"]}

"""The product's own settings, kept away from real data and from Meta."""

import atexit
import os
import shutil
import tempfile

from cryptography.fernet import Fernet

_data_dir = tempfile.mkdtemp(prefix="summit-notify-tests-")
atexit.register(shutil.rmtree, _data_dir, ignore_errors=True)
os.environ.update(
    DATA_DIR=_data_dir,
    SECRET_KEY="only for tests",
    ENCRYPTION_KEYS=Fernet.generate_key().decode(),
    WHATSAPP_GRAPH_URL="http://127.0.0.1:9/v26.0",  # Until a fixture starts the sandbox
    PUBLIC_URL="",
)

from summit_notify.settings import *  # noqa: E402, F403
from summit_notify.settings import DATABASES  # noqa: E402

# A file, not memory, so that threads share it; a name of its own, so that runs can overlap.
_is_sqlite = DATABASES["default"]["ENGINE"].endswith("sqlite3")
DATABASES["default"]["TEST"] = {
    "NAME": f"{_data_dir}/test.sqlite3" if _is_sqlite else f"summit_notify_test_{os.getpid()}"
}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
API_KEY_CACHE_SECONDS = 0  # So that counts of queries do not depend on timing
WHITENOISE_AUTOREFRESH = True  # Else each new test client walks all the static files

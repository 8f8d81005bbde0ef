"""Timers hide a wake-up that never arrives, so here there are none."""

import subprocess
import sys

from tests.support.stack import ROOT, clean_environment, services

WAKE_A_WORKER = """
import threading, django
django.setup()
from conversations.queues import Queue, wake
from summit_notify import worker

heard = threading.Event()

class Listener:
    def start(self): pass
    def wake(self, *lanes):
        if Queue.TEMPLATES in lanes:
            heard.set()

worker.Lanes = Listener
worker.start_worker()
for _ in range(100):  # Until it has subscribed
    wake(Queue.TEMPLATES)
    if heard.wait(0.2):
        print("heard")
        break
"""


def test_a_wakeup_reaches_a_worker_through_the_broker(tmp_path):
    settings = {
        "DJANGO_SETTINGS_MODULE": "summit_notify.settings",
        "REDIS_URL": services()["redis_url"] or "",
    }
    env = clean_environment(DATA_DIR=str(tmp_path), **settings)
    done = subprocess.run(
        [sys.executable, "-c", WAKE_A_WORKER], env=env, cwd=ROOT, capture_output=True, text=True
    )
    assert done.stdout == "heard\n", done.stderr

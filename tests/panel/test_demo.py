import re

import pytest
import urllib3

from summit_notify.demo.stories import STORIES
from tests.support.stack import COMMAND, Processes, clean_environment, eventually, free_port


@pytest.mark.once
def test_the_demo_opens_on_every_story_with_customers_still_waiting(tmp_path, request):
    processes, port = Processes(tmp_path), free_port()
    request.addfinalizer(processes.close)
    command = [*COMMAND, "demo", "--port", str(port), "--sandbox-port", str(free_port())]
    log = processes.start("demo", command, clean_environment(DATA_DIR=str(tmp_path))).log_path
    key = eventually(lambda: re.search(r"API key: +(\S+)", log.read_text()), timeout=150)[1]
    assert "Traceback" not in log.read_text()

    def get(path):
        url = f"http://127.0.0.1:{port}/api/v1/{path}"
        return urllib3.request("GET", url, headers={"X-API-Key": key}).json()

    assert len(get("whatsapp-conversations")["conversations"]) == len(STORIES)
    waiting = get("whatsapp-conversations?awaiting_reply=true")["conversations"]
    is_open = {conversation["customer_name"]: conversation["window_open"] for conversation in waiting}
    assert (is_open["Rosa Quishpe"], is_open["Andrés Muñoz"]) == (False, True)
    assert [sent["status"] for sent in get("notifications")["notifications"]].count("failed") == 1

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import accord
from tests.records.helpers import edit, refused

BASE, THEIRS, MINE = "Deploy on Monday.", "Deploy on Friday.", "Deploy on Monday. Tell support."
BOTH = "Deploy on Friday. Tell support."


class Endpoint(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.asked.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": {"content": self.server.reply}}]}).encode())


@pytest.fixture
def llm(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Endpoint) as server:
        server.asked = []
        monkeypatch.setenv("ACCORD_LLM_URL", f"http://127.0.0.1:{server.server_port}/v1")
        monkeypatch.setenv("ACCORD_LLM_MODEL", "scripted")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def write(records):
    records.create("plan", {"text": BASE}, agent="a")
    edit(records, "plan", {"text": THEIRS})
    return lambda text=MINE: records.patch(
        "plan", {"text": text}, version=1, agent="b", merge=accord.merge_text
    )


def test_the_llm_gets_the_three_texts_as_data_and_its_merge_is_written(llm, write):
    llm.reply = json.dumps({"compatible": True, "text": BOTH})
    assert write().fields == {"text": BOTH}
    sent = json.loads(llm.asked[0]["messages"][1]["content"])
    assert sent == {"field": "text", "base": BASE, "mine": MINE, "theirs": THEIRS}


def test_a_refusal_or_a_merge_that_drops_an_edit_stays_a_conflict(llm, write):
    for compatible, text in [(False, BOTH), (True, MINE), (True, THEIRS), (True, "Friday. Tell support.")]:
        llm.reply = json.dumps({"compatible": compatible, "text": text})
        assert refused(write).version == 2
    assert (refused(write, 5).version, len(llm.asked)) == (2, 4)


def test_a_bad_reply_or_no_endpoint_is_an_error(llm, records, write, monkeypatch):
    llm.reply = "Here is the merged text."
    with pytest.raises(accord.ModelError, match="nothing was written"):
        write()
    monkeypatch.delenv("ACCORD_LLM_URL")
    with pytest.raises(accord.InvalidInput, match="ACCORD_LLM_URL"):
        write()
    assert records.get("plan").version == 2

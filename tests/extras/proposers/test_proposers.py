"""Asking with a proposer: a server on 127.0.0.1, a function and a cache. test_guided.py has a local model."""

import csv
import json
import re
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import openpyxl
import pytest

import nrpd_utils as nrpd
from nrpd_extras.formulas.functions import FUNCTIONS
from nrpd_extras.proposers.chat import ProposerError
from nrpd_extras.proposers.prompt import INSTRUCTIONS

COSTS = [["$ million", 2023, 2022], ["Profit", 288, 342], ["Rent", 201, 0], ["Sales", 1005, 900]]
QUESTION = "How did profit do?"
# The failures that llama.cpp's server, and then `transformers serve`, were seen to send.
BAD_KEY = 401, '{"error":{"message":"Invalid API Key","type":"authentication_error","code":401}}'
UNKNOWN_MODEL = 400, '{"error":{"code":400,"message":"model \'tiny\' not found","type":"invalid_request_error"}}'
WRONG_PATH = 404, '{"detail":"Not Found"}'
CRASH = 500, "Internal Server Error"


def completion(reply):
    """Return a reply in the form in which `transformers serve` sends one."""
    choice = {"finish_reason": "stop", "index": 0, "message": {"content": reply, "role": "assistant"}}
    return 200, json.dumps({"id": "1", "choices": [choice], "created": 1, "model": "tiny", "object": "chat.completion"})


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        self.server.requests.append((self.headers, body))
        reply = self.server.replies.pop(0)
        status, text = completion(reply) if isinstance(reply, str) else reply
        self.send_response(status)
        self.send_header("Content-Type", "application/json" if text.startswith("{") else "text/plain")
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("NRPD_PROPOSER_KEY", raising=False)
    monkeypatch.setattr("nrpd_extras.proposers.server.RETRIES", 0)


@pytest.fixture
def server():
    """A server that sends its `replies` in turn, and keeps the `requests`."""
    with HTTPServer(("127.0.0.1", 0), Handler) as running:
        running.replies, running.requests = [], []
        running.url = f"http://127.0.0.1:{running.server_port}/v1"
        running.options = ("--proposer", running.url, "--proposer-model", "tiny")
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield running
        running.shutdown()


def saved(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path


@pytest.fixture
def costs(tmp_path):
    return saved(tmp_path / "costs.csv", COSTS)


def ask(*replies, question=QUESTION, description=None, table=None, chats=None, **options):
    """Return the answer of a function that gives these replies in turn, and adds each chat to `chats`."""
    waiting = list(replies)

    def proposer(messages):
        if chats is not None:
            chats.append(messages)
        return waiting.pop(0)

    reasoner = nrpd.Reasoner.load(proposer=proposer, **options)
    return reasoner.ask(table or nrpd.Table.from_rows(COSTS), question, description)


def test_a_servers_formula_is_computed(cli, server, costs):
    server.replies = ["=B2-C2"]
    status, out, _ = cli("ask", costs, "What was the change in profit from 2022 to 2023?", *server.options)
    lines = out.splitlines()
    assert (status, lines[0]) == (0, "Profit fell by $54 million, from 342 to 288.")
    assert {"value: -54", "confidence: unknown (proposer)", "formula: =B2-C2"} <= set(lines)
    assert json.loads(server.requests[0][1])["model"] == "tiny"


def report(a, b, c):
    return [
        [f"Results, after a charge of ${a},{b}"],
        ["Item", 2023, 2022, "Remark"],
        [f"Receivables, net of {c}", f"{a}.{b}", f"({c})", f"up from {b}"],
        ["Dose", f"{a} ({b}.{c})", f"<0.{b}", ""],
        ["Staff", 1900 + a % 100, f"{c}%", ""],
        [f"Note: includes {b} contractors"],
    ]


@pytest.mark.parametrize("fault", ["=C4+1", "=D3*2", "=INDEX(B3:B5,MATCH(D3,A3:A5,0))", "=INDEX(B3:B5,B5)", "=B3+"])
def test_no_figure_is_sent_in_either_try(cli, server, tmp_path, fault):
    for figures in ((731, 846, 597), (482, 369, 658)):
        server.replies = [fault, "=B5"]
        status, out, _ = cli("ask", saved(tmp_path / "t.csv", report(*figures)), "Staff?", *server.options)
        assert (status, f"value: {1900 + figures[0] % 100}" in out) == (0, True)
    first, retry, other_first, other_retry = (body for _, body in server.requests)
    assert (first, retry) == (other_first, other_retry)
    assert not re.search("731|846|597|1931", retry)
    assert "Receivables, net of #" in first
    assert "That could not be computed" in retry


def test_the_model_is_not_told_that_a_figure_is_zero():
    chats = []
    with pytest.raises(nrpd.NrpdError, match=r"wrote `=B3/C3`.*divides by zero"):
        ask("=B3/C3", "=B3", chats=chats)
    assert len(chats) == 1


def test_hidden_rows_that_are_skipped_are_not_sent(cli, server, tmp_path):
    book = openpyxl.Workbook()
    for row in COSTS:
        book.active.append(row)
    book.active.row_dimensions[3].hidden = True
    book.save(tmp_path / "t.xlsx")
    server.replies = ["=B4"]
    assert "value: 1005" in cli("ask", tmp_path / "t.xlsx", "Sales?", "--hidden", "skip", *server.options)[1]
    assert "Rent" not in json.loads(server.requests[0][1])["messages"][1]["content"]


@pytest.mark.parametrize("key", ["", "our-key"])
def test_the_key_comes_from_one_variable_and_is_never_shown(cli, server, costs, tmp_path, monkeypatch, key):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "theirs")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: Bearer theirs\nX-Team: theirs")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/theirs")
    monkeypatch.setenv("NRPD_PROPOSER_KEY", key)
    server.replies = ["=B2+", BAD_KEY]
    status, out, err = cli("ask", costs, QUESTION, *server.options, "--proposer-cache", tmp_path / "c.jsonl")
    headers, _ = server.requests[0]
    assert headers.get_all("Authorization") == [f"Bearer {key or 'none'}"]
    assert "theirs" not in str(headers)
    assert (status, "NRPD_PROPOSER_KEY (401: Invalid API Key)" in err) == (2, True)
    assert "our-key" not in out + err + (tmp_path / "c.jsonl").read_text()


@pytest.mark.parametrize(
    ("reply", "cause"),
    [(UNKNOWN_MODEL, "model 'tiny' not found"), (WRONG_PATH, "most end in /v1"), (CRASH, "a model named 'tiny'")],
)
def test_a_servers_failure_is_named(server, reply, cause):
    server.replies = [reply]
    with pytest.raises(ProposerError, match=cause):
        nrpd.Reasoner.load(proposer=server.url, proposer_model="tiny").ask(nrpd.Table.from_rows(COSTS), QUESTION)


def test_a_server_that_is_not_running_is_named(cli, costs):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}/v1"
        status, _, err = cli("ask", costs, QUESTION, "--proposer", url, "--proposer-model", "tiny")
    assert (status, f"Cannot reach the proposer at {url}" in err) == (2, True)


def test_options_that_do_not_fit_are_refused_before_any_request(server):
    for options, cause in [
        ({"proposer": server.url}, "--proposer-model NAME"),
        ({"proposer_model": "tiny"}, "Give --proposer too"),
        ({"proposer": server.url.removeprefix("http://"), "proposer_model": "tiny"}, "starts with http://"),
        ({"proposer": server.url.replace("//", "//me:secret@"), "proposer_model": "tiny"}, "cannot hold a password"),
        ({"proposer": 3}, "or a function"),
    ]:
        with pytest.raises(nrpd.NrpdError, match=cause):
            nrpd.Reasoner.load(**options)
    assert not server.requests


def test_a_file_of_questions_keeps_its_answers_when_the_server_fails(cli, server, costs, tmp_path):
    rows = [["question", "description"], ["a", ""], ["b", ""], *([letter, ""] for letter in "cdefg"), ["h", "=B4"]]
    server.replies = ["=B2", "CANNOT: no such row", CRASH, CRASH, CRASH]
    files = ("--questions", saved(tmp_path / "q.csv", rows), "--out", tmp_path / "a.csv")
    status, _, err = cli("ask", costs, *files, *server.options)
    answers = list(csv.DictReader((tmp_path / "a.csv").read_text().splitlines()))
    assert [(answer["value"], answer["formula"]) for answer in answers[::7]] == [("288.0", "'=B2"), ("1005.0", "'=B4")]
    assert all(answer["refused"].startswith("Not answered, since the proposer failed") for answer in answers[2:7])
    assert (status, len(server.requests)) == (2, 5)
    assert "failed on 5 of 8 questions" in err
    assert "1 of 8 questions were refused" in err


def test_cached_replies_need_no_server(cli, server, costs, tmp_path):
    cache = ("--proposer-cache", tmp_path / "replies.jsonl")
    server.replies = ["=Z9", "=B2-C2"]
    first = cli("ask", costs, QUESTION, *server.options, *cache)
    assert cli("ask", costs, QUESTION, *server.options, *cache) == first
    assert cli("ask", costs, QUESTION, "--proposer-model", "tiny", *cache) == first
    assert (first[0], len(server.requests)) == (0, 2)
    assert "has no reply of the model 'other'" in cli("ask", costs, QUESTION, "--proposer-model", "other", *cache)[2]


def test_another_file_is_not_taken_for_a_cache(cli, server, costs, tmp_path):
    before = costs.read_bytes()
    assert "is not a cached reply" in cli("ask", costs, QUESTION, *server.options, "--proposer-cache", costs)[2]
    assert costs.read_bytes() == before
    both = ("--out", tmp_path / "a.json", "--proposer-cache", tmp_path / "a.json")
    assert "overwrite the proposer's cache" in cli("ask", costs, "--questions", costs, *server.options, *both)[2]


def test_a_proposer_is_evaluated_and_its_failure_is_no_score(cli, server, tmp_path):
    qa = {"question": QUESTION, "program": "subtract(288, 342)", "exe_ans": -54}
    table = [list(map(str, row)) for row in COSTS]
    (tmp_path / "gold.json").write_text(json.dumps([{"id": name, "table": table, "qa": qa} for name in "ab"]))
    command = ("evaluate", "rule", tmp_path / "gold.json", "--json", *server.options)
    server.replies = ["=B2-C2", "CANNOT: unclear", "=B2-C2", CRASH]
    figures = json.loads(cli(*command)[1])
    assert (figures["program_correct"], figures["unanswered"]) == (1, 1)
    status, out, err = cli(*command)
    assert (status, out, "Nothing is scored" in err) == (2, "", True)


def test_a_description_comes_before_a_proposer_and_the_rule_after():
    assert ask("=B3", question="What was profit in 2023?").value == 201
    assert ask(question="In 2023?", description="profit").method == "rule"
    assert ask(description="=B4").method == "formula"


def test_the_glossary_is_in_the_prompt():
    chats = []
    ask("=B3/B4", glossary={"squeeze": "rent / sales"}, chats=chats)
    system, user = chats[0]
    assert system == {"role": "system", "content": INSTRUCTIONS}
    assert user["content"].endswith(f"squeeze: rent / sales\n\nQuestion: {QUESTION}")


@pytest.mark.parametrize(
    "reply",
    ["```excel\n=B2-C2\n```", "Here it is:\n**Formula:** `=B2-C2`", "<think>\n=B3\n</think>\n=B2-C2", "=B2\n  -C2"],
)
def test_a_formula_is_found_in_a_chatty_reply(reply):
    assert ask(reply).value == -54


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ("=288-342", "wrote `=288-342`.*reads no cell"),
        ("54", "just one line that starts with ="),
        ("=B2\n=B3", "just one line"),
        ('=__import__("os")', "no function __IMPORT__"),
        ("CANNOT: There is no \x1b[2Jtax.", r"cannot answer: `There is no \[2Jtax.`"),
    ],
)
def test_a_refusal_shows_what_was_proposed(reply, cause):
    with pytest.raises(nrpd.NrpdError, match=cause):
        ask(reply, reply)


@pytest.mark.parametrize("function", [lambda question, table: {"rent": 1.0}, lambda messages: {"rent": 1.0}])
def test_a_function_of_another_form_is_told_the_form(function):
    with pytest.raises(ProposerError, match="returns the reply as text"):
        nrpd.Reasoner.load(proposer=function).ask(nrpd.Table.from_rows(COSTS), QUESTION)


def test_every_function_that_the_prompt_offers_exists():
    offered = re.search(r"these functions: (.*)\.", INSTRUCTIONS)[1].split(", ")
    assert set(offered) <= FUNCTIONS.keys()

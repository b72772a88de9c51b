import json
from itertools import islice

import pytest
import schemathesis
from hypothesis import Phase, given, settings
from prometheus_client.parser import text_string_to_metric_families
from schemathesis.checks import not_a_server_error

CREATE = {"if-none-match": "*"}


def match(tag):
    return {"if-match": tag}


def test_recall_answers_an_array_by_get_and_by_post(http):
    note = {
        "text": "pool size is 100",
        "tags": ["a", "b"],
        "metadata": {"size": 15},
        "claim": ["pool", "size", 100],
    }
    assert http.post("/observations", json=note).status_code == 201
    filters = {"k": 1, "tag": ["a", "b"], "min_confidence": 0.1, "where": '{"size": {"$gte": 10}}'}
    for response in (
        http.get("/recall", params={"query": "100", **filters}),
        http.get("/recall?q=pool"),
        http.post("/recall", json={"query": "pool"}),
    ):
        assert [(hit["text"], hit["agents"]) for hit in response.json()] == [(note["text"], ["ann"])]
    assert http.get("/recall?q=pool&tags=c").json() == []


@pytest.mark.parametrize(
    ("verb", "path", "content", "status", "cause"),
    [
        ("GET", "/recall?q=x&agnet=a", None, 422, "'agnet' is not a known name"),
        ("GET", "/recall?q=x&k=1&k=2", None, 422, "given twice"),
        ("GET", "/recall?q=x&k=many", None, 422, "k: input should be a valid integer"),
        ("GET", "/recall?q=%ff", None, 422, "not UTF-8"),
        ("GET", "/records/%00", None, 422, "NUL"),
        ("POST", "/recall", "{", 400, "not JSON"),
        ("POST", "/recall", "[" * 100_000, 400, "not JSON"),
        (
            "POST",
            "/recall",
            '{"query": "x", "where": {"a": {"eq": ' + "[" * 700 + "]" * 700 + "}}}",
            422,
            "nested",
        ),
        ("POST", "/recall", "[]", 422, "must be a JSON object"),
        ("POST", "/observations", '{"text": "x", "confidence": NaN}', 422, "NaN"),
        ("POST", "/observations", '{"text": "x", "\\ud800": 1}', 422, "surrogate"),
        ("POST", "/observations", '[{"text": "x"}, 3]', 422, "row 2"),
        ("GET", "/nothing", None, 404, "/openapi.json"),
        ("DELETE", "/status", None, 405, "/openapi.json"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_request_gets_a_problem_document(http, verb, path, content, status, cause):
    response = http.request(verb, path, content=content)
    assert (response.status_code, response.json()["status"]) == (status, status)
    assert response.headers["content-type"] == "application/problem+json"
    assert cause in response.json()["detail"]


def test_a_write_needs_the_current_strong_tag(http):
    def put(headers):
        return http.put("/records/tickets/42", json={"fields": {"a": 1}}, headers=headers)

    assert put(match('"1"')).status_code == 412
    created = put(CREATE)
    assert (created.status_code, created.headers["etag"], created.json()["name"]) == (
        201,
        '"1"',
        "tickets/42",
    )
    assert [put(headers).status_code for headers in ({}, match("*"))] == [428, 428]
    for headers in (CREATE, {"if-none-match": '"7"'}, *map(match, ['W/"1"', '"2"', '"01"', "1", '"x"'])):
        assert put(headers).status_code == 412
    assert put(match('"9", "1"')).status_code == 200
    assert put(match('"1"')).json()["version"] == 2
    assert http.get("/records/tickets/42", headers={"if-none-match": '"2"'}).status_code == 304
    deletions = [http.delete("/records/tickets/42", headers=h) for h in ({}, match('"1"'), match('"2"'))]
    assert [response.status_code for response in deletions] == [428, 412, 200]


def test_a_patch_merges_by_version_and_is_strict_under_if_match(http):
    http.put("/records/r", json={"fields": {"a": 1, "b": 1, "c": 1}}, headers=CREATE)
    assert http.patch("/records/r", json={"changes": {"a": 2}}).status_code == 428
    strict = http.patch("/records/r", json={"changes": {"a": 2}, "remove": ["c"]}, headers=match('"1"'))
    assert strict.json()["fields"] == {"a": 2, "b": 1}
    assert http.patch("/records/r", json={"changes": {"b": 2}}, headers=match('"1"')).status_code == 412
    assert http.patch("/records/r", json={"fields": {"b": 2}, "version": 1}).json()["fields"] == {
        "a": 2,
        "b": 2,
    }
    refused = http.patch("/records/r", json={"changes": {"a": 3}, "version": 1})
    assert refused.status_code == 409
    assert (refused.json()["version"], refused.json()["clashing"], refused.json()["changed"]["a"]) == (
        3,
        ["a"],
        2,
    )


def test_an_idempotency_key_makes_a_retry_safe(http, site):
    http.put("/records/r", json={"fields": {}}, headers=CREATE)
    for key, (verb, path, body, other) in enumerate(
        [
            ("POST", "/observations", {"text": "a"}, {"text": "b"}),
            ("POST", "/observations", [{"text": "a"}, {"text": "a"}], [{"text": "a"}, {"text": "b"}]),
            ("PUT", "/records/r", {"fields": {"a": 1}}, {"fields": {"a": 2}}),
        ]
    ):
        headers = {"idempotency-key": str(key), **match('"1"')}
        sent = [http.request(verb, path, json=one, headers=headers) for one in (body, body, other)]
        assert [response.is_success for response in sent] == [True, True, False]
        assert (sent[2].status_code, sent[2].json()["error"]) == (422, "KeyReused")
    assert site.local.status().position == 5


def test_pages_link_to_the_next(http, site):
    http.post("/observations", json=[{"text": f"note {number}"} for number in range(5)])
    pages = [http.get("/memories?limit=2&status=pending")]
    while "next" in pages[-1].links:
        pages.append(http.get(site.url + pages[-1].links["next"]["url"]))
    assert [[memory["text"][-1] for memory in page.json()] for page in pages] == [
        ["0", "1"],
        ["2", "3"],
        ["4"],
    ]


def test_the_stream_resumes_follows_and_ends_with_its_token(http, site):
    site.local.observe_many({"text": text, "agent": "ann"} for text in ("one", "two\n\nid: 9"))
    token = site.token("eve", "reader")
    headers = {"last-event-id": "1", "authorization": f"Bearer {token}"}
    with http.stream("GET", "/events/stream", headers=headers) as response:
        lines = (line for line in response.iter_lines() if line and not line.startswith(":"))
        id, data = islice(lines, 2)
        assert (id, json.loads(data.removeprefix("data: "))["payload"]) == ("id: 2", {"text": "two\n\nid: 9"})
        site.local.observe("three", agent="ann")
        assert next(lines) == "id: 3"
        next(lines)
        site.tokens.revoke(token)
        site.local.observe("four", agent="ann")
        assert list(lines) == []


def test_metrics_show_lag_passes_and_conflicts_of_the_tokens_namespace(http, site, server):
    server.namespaces["elsewhere"].observe("note", agent="ann")
    site.dispute()
    site.escalation()
    site.local.status()
    http.post("/observations", json={"text": "late"})
    samples = [
        s for f in text_string_to_metric_families(http.get(site.url + "/metrics").text) for s in f.samples
    ]
    assert {sample.labels.get("namespace") for sample in samples} == {site.namespace, None}
    values = {(sample.name, sample.labels.get("view")): sample.value for sample in samples}
    assert values["accord_projection_lag_events", "backlog"] == 1
    assert values["accord_last_pass_duration_seconds", None] > 0
    assert values["accord_record_conflict_rate", None] == pytest.approx(1 / 3)
    assert any(sample.labels.get("operation") == "observe" for sample in samples)


def test_schemathesis_finds_no_server_error(site):
    seen = site.dispute()
    site.escalation("r")
    schema = schemathesis.openapi.from_url(site.url + "/openapi.json")
    schema.validate()
    headers, tried = site.bearer("ann", "operator"), []
    # The stream never ends. It has a test of its own.
    for operation in (found.ok() for found in schema.exclude(path_regex="stream").get_all_operations()):
        modes = [operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode]

        @settings(max_examples=12, phases=[Phase.generate])
        @given(modes[0] | modes[1])
        def probe(case):
            # Most random names and ids lead nowhere, so every other case takes real ones.
            real = {"namespace": site.namespace} | ({"id": seen[0].id, "name": "r"} if len(tried) % 2 else {})
            case.path_parameters = {
                n: real.get(n, value) for n, value in (case.path_parameters or {}).items()
            }
            if isinstance(case.body, dict):
                case.body.pop("agent", None)
            tried.append(case.call_and_validate(headers=headers, checks=[not_a_server_error]).status_code)

        probe()
    assert {200, 201, 404, 422} <= set(tried)


def test_a_body_is_json_whatever_type_it_is_given(http):
    form = {"content-type": "application/x-www-form-urlencoded"}
    assert http.post("/observations", content='{"text": "note"}', headers=form).status_code == 201
    assert http.post("/consolidate?rejudge=true").json()["observations"] == 1


def test_the_openapi_document_puts_each_argument_in_its_place(server):
    paths = server.app.openapi()["paths"]
    recall, record = paths["/v1/{namespace}/recall"], paths["/v1/{namespace}/records/{name}"]
    places = {parameter["name"]: parameter["in"] for parameter in record["delete"]["parameters"]}
    assert [places[name] for name in ("name", "lease", "if-match")] == ["path", "query", "header"]
    assert ("requestBody" in recall["get"], "requestBody" in recall["post"]) == (False, True)
    assert (recall["get"]["x-role"], record["delete"]["x-role"]) == ("reader", "agent")

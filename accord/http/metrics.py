"""Prometheus metrics. A scrape shows only the namespaces that its token covers."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from accord.http.endpoints import Call
from accord.namespaces import Namespaces, NamespaceStore
from accord.projections.projector import Projector
from accord.projections.views import VIEWS

_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30)
_GAUGES = {
    "log_position": "The position of the last event.",
    "observations": "Observations in the log.",
    "pending_observations": "Observations that the judge has yet to look at.",
    "projection_lag_events": "Events past a view's checkpoint, or 0 if none concerns it.",
    "last_pass_duration_seconds": "How long the last pass took.",
    "last_pass_timestamp_seconds": "When the last pass ended.",
    "last_pass_failed": "1 if the last pass met an error.",
    "record_conflict_rate": "The share of the latest writes to records that met an unseen change.",
    "record_conflict_rate_by_prefix": "The same, by the start of the record's name.",
}
_LABELS = {"projection_lag_events": ["view"], "record_conflict_rate_by_prefix": ["prefix"]}
_MOST_PREFIXES = 20


class Metrics:
    def __init__(self, namespaces: Namespaces) -> None:
        self._namespaces = namespaces
        self._registry = CollectorRegistry()
        self.requests = Histogram(
            "accord_http_request_duration_seconds",
            "Until the answer begins.",
            ["operation", "status"],
            buckets=_BUCKETS,
            registry=self._registry,
        )

    def scrape(self, call: Call) -> Response:
        names = self._namespaces.covered_by(call.request.state.token)
        gauges = _Gauges([self._namespaces[name] for name in names])
        return Response(
            generate_latest(gauges) + generate_latest(self._registry), media_type=CONTENT_TYPE_LATEST
        )


@dataclass
class RequestTimer:
    app: ASGIApp
    requests: Histogram

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        began = time.perf_counter()

        async def timed(message: Message) -> None:
            if message["type"] == "http.response.start":
                operation = getattr(scope.get("route"), "name", "other")
                self.requests.labels(operation, message["status"]).observe(time.perf_counter() - began)
            await send(message)

        await self.app(scope, receive, timed)


@dataclass
class _Gauges(Collector):
    stores: list[NamespaceStore]

    def collect(self) -> Iterable[Metric]:
        families = {
            name: GaugeMetricFamily(f"accord_{name}", help, labels=["namespace", *_LABELS.get(name, ())])
            for name, help in _GAUGES.items()
        }
        for store in self.stores:
            for name, value, *labels in _readings(store):
                families[name].add_metric([store.namespace, *labels], value)
        return families.values()


def _readings(store: NamespaceStore) -> Iterator[tuple[str, float, *tuple[str, ...]]]:
    with store.log.database.read() as connection:
        lags = {view.name: Projector(store.log, view).lag(connection) for view in VIEWS}
    yield from (("projection_lag_events", lag, view) for view, lag in lags.items())
    status = store.status()
    yield "log_position", status.position
    yield "observations", status.observations
    yield "pending_observations", status.pending
    yield "last_pass_failed", status.error is not None
    if status.last_pass_at:
        yield "last_pass_duration_seconds", status.last_pass_seconds or 0
        yield "last_pass_timestamp_seconds", status.last_pass_at.timestamp()
    yield "record_conflict_rate", status.conflict_rates.total.rate
    for prefix, rate in list(status.conflict_rates.by_prefix.items())[:_MOST_PREFIXES]:
        yield "record_conflict_rate_by_prefix", rate.rate, prefix

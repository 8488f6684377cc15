"""A simulated Deployment. No request is served and no CPU is burnt: the numbers are made up.

It exposes what cAdvisor, Istio and kube-state-metrics would say of it, so Tidemark finds it as it
would find a real one.
"""

import itertools
import math
import random
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

NAMESPACE, NAME = "demo", "simulated-shop"
REPLICA_SET = f"{NAME}-5d8f7c9b64"
POD_CPU = 0.5
CPU_SECONDS_PER_REQUEST = 0.01
STARTUP_SECONDS = 4
WAVE_SECONDS = 120
RUSH_EVERY_SECONDS, RUSH_SECONDS = 240, 30


def requests_per_second(elapsed: float) -> float:
    """A wave, and now and then a threefold rush, the first of them after 90 seconds."""
    wave = 160 - 60 * math.cos(2 * math.pi * elapsed / WAVE_SECONDS)
    rushing = (elapsed - 90) % RUSH_EVERY_SECONDS < RUSH_SECONDS
    return wave * (3 if rushing else 1) * random.uniform(0.95, 1.05)


def sample(name: str, value: float, **labels: str) -> str:
    pairs = "".join(f',{key}="{text}"' for key, text in labels.items())
    return f'{name}{{namespace="{NAMESPACE}"{pairs}}} {value}\n'


@dataclass
class Pod:
    name: str
    ready_at: float
    requests: float = 0

    def samples(self) -> Iterator[str]:
        pod = self.name
        cpu_seconds = self.requests * CPU_SECONDS_PER_REQUEST
        yield sample("container_cpu_usage_seconds_total", cpu_seconds, pod=pod, container="app")
        yield sample(
            "istio_requests_total",
            self.requests,
            pod=pod,
            reporter="destination",
            destination_workload=NAME,
            destination_workload_namespace=NAMESPACE,
        )
        yield sample(
            "kube_pod_container_resource_requests",
            POD_CPU,
            pod=pod,
            container="app",
            resource="cpu",
            unit="core",
        )
        yield sample("kube_pod_owner", 1, pod=pod, owner_kind="ReplicaSet", owner_name=REPLICA_SET)


class Shop:
    """Ready pods share the load evenly. Safe to scale from one thread and scrape from another."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.started = self.served_until = time.monotonic()
        suffixes = itertools.product("bcdfghjklmnpqrstvwxz", repeat=5)
        self.names = (f"{REPLICA_SET}-{''.join(letters)}" for letters in suffixes)
        self.pods = [Pod(next(self.names), self.started) for _ in range(2)]

    def scale(self, replicas: int) -> None:
        with self.lock:
            del self.pods[max(replicas, 1) :]
            while len(self.pods) < replicas:
                self.pods.append(Pod(next(self.names), time.monotonic() + STARTUP_SECONDS))

    def serve_until(self, now: float) -> None:
        requests = requests_per_second(now - self.started) * (now - self.served_until)
        self.served_until = now
        ready = [pod for pod in self.pods if pod.ready_at <= now]
        for pod in ready:
            pod.requests += requests / len(ready)

    def metrics(self) -> str:
        with self.lock:
            self.serve_until(time.monotonic())
            owner = {"owner_kind": "Deployment", "owner_name": NAME}
            return (
                sample("kube_deployment_spec_replicas", len(self.pods), deployment=NAME)
                + sample("kube_replicaset_owner", 1, replicaset=REPLICA_SET, **owner)
                + "".join(line for pod in self.pods for line in pod.samples())
            )


def expose(shop: Shop) -> int:
    """Serves the shop's metrics on loopback until the program ends, and returns the port."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.send_response(200)
            self.send_header("Content-Type", "text/plain; version=0.0.4")
            self.end_headers()
            self.wfile.write(f"# Simulated: none of this load is real.\n{shop.metrics()}".encode())

        def log_message(self, format: str, *arguments: object) -> None:
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server.server_port

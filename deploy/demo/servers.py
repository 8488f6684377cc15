"""Starting Prometheus and Tidemark on loopback, and making sure that they end."""

import json
import os
import shutil
import socket
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

DEMO = Path(__file__).resolve().parent
UNPACKED = (DEMO.parents[1] / ".tools/root").resolve()


@dataclass
class Server:
    name: str
    process: "subprocess.Popen[bytes]"
    log: Path

    def last_lines(self) -> str:
        return "\n".join(self.log.read_text(errors="replace").splitlines()[-20:])

    def check(self) -> None:
        if (status := self.process.poll()) is not None:
            raise SystemExit(f"{self.name} ended with status {status}:\n{self.last_lines()}")


def choose_addresses(*preferred_ports: int) -> list[str]:
    """An address for each port, or for a free one where that port cannot be had."""
    addresses = []
    with ExitStack() as held:
        for port in preferred_ports:
            try:
                listener = socket.create_server(("127.0.0.1", port))
            except OSError as error:
                print(f"Using another port than {port}: {os.strerror(error.errno or 0)}.")
                listener = socket.create_server(("127.0.0.1", 0))
            addresses.append(f"127.0.0.1:{held.enter_context(listener).getsockname()[1]}")
    return addresses


@contextmanager
def running(name: str, command: list[str], folder: Path) -> Iterator[Server]:
    log = folder / f"{name.lower()}.log"
    # In a pod, these would lead Tidemark to the cluster's API.
    env = {key: value for key, value in os.environ.items() if not key.startswith("KUBERNETES_")}
    with log.open("wb") as output:
        # Its own session keeps Ctrl-C from it, and the kernel ends it should we be killed outright.
        process = subprocess.Popen(
            ["setpriv", "--pdeathsig", "KILL", *command],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            env=env,
            start_new_session=True,
        )
    try:
        yield Server(name, process, log)
    finally:
        process.kill()  # all that it holds is thrown away
        process.wait()


def tidemark_command(address: str) -> list[str]:
    settings = str(DEMO / "tidemark.yaml")
    return [os.environ["TIDEMARK"], "serve", "--listen", address, "--config", settings]


def prometheus_command(address: str, tidemark: str, shop: str, folder: Path) -> list[str]:
    config = {
        "global": {"scrape_interval": "1s", "evaluation_interval": "2s"},
        "rule_files": [str(DEMO.parent / "alerts.yaml")],
        "scrape_configs": [
            {"job_name": "simulation", "static_configs": [{"targets": [shop]}]},
            {"job_name": "prometheus", "static_configs": [{"targets": [address]}]},
        ],
        "remote_write": [
            {
                "url": f"http://{tidemark}/api/v1/write",
                "queue_config": {"batch_send_deadline": "500ms"},
            }
        ],
        "remote_read": [{"url": f"http://{tidemark}/api/v1/read", "read_recent": True}],
    }
    path = folder / "prometheus.yml"
    path.write_text(json.dumps(config, indent=2))  # JSON is YAML
    return [
        "prometheus",
        f"--config.file={path}",
        f"--storage.tsdb.path={folder / 'data'}",
        "--storage.tsdb.retention.time=6h",
        f"--web.listen-address={address}",
        *page_flags(),
    ]


def page_flags() -> list[str]:
    """Debian's Prometheus reads its query page from disk. The upstream build lacks this flag."""
    unpacked = Path(shutil.which("prometheus") or "").resolve().is_relative_to(UNPACKED)
    return [f"--web.local-assets={UNPACKED / 'usr/share/prometheus/web'}"] if unpacked else []

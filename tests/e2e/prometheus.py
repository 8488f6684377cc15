"""A real Prometheus."""

import signal
from urllib.parse import urlencode

import remote_write
import web
from programs import Daemon, require
from sidecar import write_yaml
from waiting import eventually

FAST = {"scrape_interval": "1s", "evaluation_interval": "1s"}


def scrape_config(job, address, **options):
    targets = [{"targets": [address]}]
    return {"job_name": job, "honor_labels": True, "static_configs": targets, **options}


def remote_write_config(sidecar):
    return {"url": f"{sidecar.url}/api/v1/write", "queue_config": {"batch_send_deadline": "200ms"}}


def remote_read_config(sidecar):
    return {"url": f"{sidecar.url}/api/v1/read", "read_recent": True}


class Prometheus(Daemon):
    """Scrapes and evaluates every second unless `config` says otherwise, and takes remote write.

    `config` is prometheus.yml as a dict. `rules` is a rule file, as text or as a dict.
    """

    def __init__(self, folder, config=None, rules=None, flags=(), listen="127.0.0.1:0"):
        config = dict(config or {})
        config["global"] = FAST | config.get("global", {})
        if rules is not None:
            config["rule_files"] = [str(write_yaml(folder / "rules.yml", rules))]
        command = [
            require("prometheus"),
            f"--config.file={write_yaml(folder / 'prometheus.yml', config)}",
            f"--storage.tsdb.path={folder / 'data'}",
            f"--web.listen-address={listen}",
            "--web.enable-remote-write-receiver",
            "--storage.remote.flush-deadline=1s",
            *flags,
        ]
        super().__init__(command, folder / "prometheus.log")

    def wait_until_ready(self):
        self.address = self.wait_for_log(r'msg="Listening on".* address=(\S+)\s')[1]
        self.url = f"http://{self.address}"
        eventually(lambda: web.request(self.address, "GET", "/-/ready").status == 200)

    def stop(self, signal_number=signal.SIGKILL):
        """Its data is thrown away, so there is no need to wait for a flush."""
        return super().stop(signal_number)

    def write(self, all_series):
        body, headers = remote_write.body(all_series), remote_write.HEADERS[1]
        reply = web.request(self.address, "POST", "/api/v1/write", body, headers)
        assert reply.status == 204, reply.body

    def api(self, endpoint, **parameters):
        """The `data` of /api/v1/ENDPOINT. A failed remote read is only a warning, so none pass."""
        answer = web.request(self.address, "GET", f"/api/v1/{endpoint}?{urlencode(parameters)}")
        document = answer.json()
        assert document["status"] == "success" and not document.get("warnings"), document
        return document["data"]

    def query(self, promql, **parameters):
        """An instant vector, as a list of (labels, value)."""
        result = self.api("query", query=promql, **parameters)["result"]
        return [(one["metric"], float(one["value"][1])) for one in result]

    def value(self, promql, **parameters):
        """The value of a query that gives one series, or None where it gives none."""
        found = self.query(promql, **parameters)
        assert len(found) <= 1, f"{promql} gives {found}"
        return found[0][1] if found else None

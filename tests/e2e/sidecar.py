"""A running `tidemark serve`."""

import signal

import yaml

import remote_write
import web
from exposition import Metrics
from programs import TIDEMARK, Daemon


def write_yaml(path, content):
    """`content` is YAML text, or data to be dumped as such."""
    path.write_text(content if isinstance(content, str) else yaml.safe_dump(content))
    return path


class Sidecar(Daemon):
    def __init__(self, folder, settings=None, flags=(), env=None, listen="127.0.0.1:0", wrapper=()):
        """`wrapper` is a command that ends by executing its arguments."""
        command = [*wrapper, TIDEMARK, "serve", "--listen", listen, *flags]
        self.settings_path, self.killed = folder / "tidemark.yaml", False
        self.headers, self.tls = {}, None  # for the tests' own requests
        if settings is not None:
            command += ["--config", write_yaml(self.settings_path, settings)]
        super().__init__(command, folder / "tidemark.log", env)

    def wait_until_ready(self):
        self.address = self.wait_for_log(r'listening.*?address(?:=|":")([\w.:\[\]]+:\d+)["\s]')[1]
        self.url = f"http://{self.address}"

    def stop(self, signal_number=signal.SIGTERM):
        """A crash, a leak or any other sanitizer report shows in the exit status."""
        status = super().stop(signal_number)
        assert status == 0 or self.killed, (
            f"tidemark ended with status {status}:\n{self.log[-20000:]}"
        )
        return status

    def kill(self):
        assert self.process.poll() is None, self.log[-20000:]
        self.killed = True
        self.stop(signal.SIGKILL)

    def reload(self, settings, status=200):
        write_yaml(self.settings_path, settings)
        reply = self.request("POST", "/-/reload")
        assert reply.status == status, reply.text
        return reply

    def request(self, method, path, body=None, headers=None):
        headers = self.headers | (headers or {})
        return web.request(self.address, method, path, body, headers, self.tls)

    def get(self, path):
        return self.request("GET", path)

    def write(self, all_series, version=1, status=204):
        """Sends one remote-write request and checks the status of its answer."""
        body = remote_write.body(all_series, version)
        reply = self.request("POST", "/api/v1/write", body, remote_write.HEADERS[version])
        assert reply.status == status, f"{reply.status}: {reply.body}"
        return reply

    def metrics(self):
        reply = self.get("/metrics")
        assert reply.status == 200, f"{reply.status}: {reply.body}"
        return Metrics(reply.text)

    def value(self, name, /, **labels):
        """The present value of one series of /metrics, or None."""
        return self.metrics().value(name, **labels)

    def reason(self, **labels):
        """The reason for one workload's decision, or None."""
        found = self.metrics().select("tidemark_decision_info", **labels)
        assert len(found) <= 1, found
        return found[0][0]["reason"] if found else None

    def decision(self, **labels):
        """The recommended replicas and their reason."""
        metrics = self.metrics()
        reasons = [
            found["reason"] for found, _ in metrics.select("tidemark_decision_info", **labels)
        ]
        return metrics.value("tidemark_recommended_replicas", **labels), *reasons

    def samples(self, **labels):
        return self.metrics().total("tidemark_samples_total", **labels)

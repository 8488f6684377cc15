"""Finding the programs that the tests run, and running them as servers."""

import os
import re
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from waiting import eventually

ROOT = Path(__file__).resolve().parents[2]
TIDEMARK = Path(os.environ.get("TIDEMARK", ROOT / "build/tidemark")).resolve()


def require(name):
    """The path of a program. Without it the test is skipped, or in CI it fails."""
    folders = [os.environ.get("KUBEBUILDER_ASSETS"), os.environ["PATH"], str(ROOT / ".tools/bin")]
    path = shutil.which(name, path=os.pathsep.join(filter(None, folders)))
    if not path:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up(f"{name} is not installed; see docs/testing.md")
    return path


def environment(extra=None):
    """Ours, less what would lead a program to a proxy or to the cluster that the tests run in."""
    outside = re.compile(r"KUBERNETES_.*|KUBECONFIG|.*_proxy", re.IGNORECASE)
    kept = {name: value for name, value in os.environ.items() if not outside.fullmatch(name)}
    return kept | {name: str(value) for name, value in (extra or {}).items()}


def execute(*command, stdin="", env=None, timeout=120):
    """Runs a command to its end. `stdin` is text or bytes; the output is text."""
    done = subprocess.run(
        [str(word) for word in command],
        input=stdin.encode() if isinstance(stdin, str) else stdin,
        capture_output=True,
        env=environment(env),
        timeout=timeout,
    )
    done.stdout = done.stdout.decode(errors="replace")
    done.stderr = done.stderr.decode(errors="replace")
    return done


def run(*arguments, status=0, **options):
    """Runs `tidemark ARGUMENTS`, checks its exit status and returns the CompletedProcess."""
    # Sanitizers exit with 1 by default, which would pass for a refusal of bad input.
    env = {"ASAN_OPTIONS": "exitcode=70", "UBSAN_OPTIONS": "exitcode=70"} | options.pop("env", {})
    done = execute(TIDEMARK, *arguments, env=env, **options)
    assert done.returncode == status, f"exit status {done.returncode}:\n{done.stderr}"
    return done


def free_port():
    """For an address that must be known before its server starts. Otherwise listen on port 0."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Daemon:
    """A child process whose output goes to a file. On leaving a `with` block it is stopped."""

    def __init__(self, command, log_path, env=None):
        self.log_path = Path(log_path)
        with self.log_path.open("wb") as log:
            self.process = subprocess.Popen(
                [str(word) for word in command],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=environment(env),
            )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
        print(f"--- {self.log_path}\n{self.log[-8000:]}")  # pytest shows it after a failure

    @property
    def log(self):
        return self.log_path.read_text(errors="replace")

    def wait_for_log(self, pattern, timeout=60):
        """The first match of a regular expression in the log, once there is one."""

        def match():
            ended = self.process.poll() is not None
            found = re.search(pattern, self.log)
            if ended and not found:
                pytest.fail(f"exit status {self.process.returncode}:\n{self.log}")
            assert found, f"no {pattern!r} in {self.log_path}"
            return found

        return eventually(match, timeout)

    def stop(self, signal_number=signal.SIGTERM):
        """Signals the process, if it still runs, and returns its exit status."""
        self.process.send_signal(signal_number)
        try:
            return self.process.wait(30)
        except subprocess.TimeoutExpired:
            self.process.kill()
            return self.process.wait()

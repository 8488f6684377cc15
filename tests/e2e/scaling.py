"""What the actuator's tests share: targets, the load on them and the sidecar's account of both."""

import json

from waiting import eventually
from workload import Workload, history

POD_CPU = 1


def target(namespace, name, **settings):
    """A workload in scale mode, which needs one pod for every core that it uses."""
    policy = {"policy": "fixed", "target": 1, "pod_cpu": POD_CPU, "max_replicas": 16}
    return {"namespace": namespace, "name": name, "mode": "scale", **policy, **settings}


def start(serve, kubeconfig, targets, settings=None, **options):
    flags = ["--log-format", "json", *(["--kubeconfig", kubeconfig] if kubeconfig else [])]
    return serve({"period": "1s", "workloads": targets, **(settings or {})}, flags, **options)


def demand(sidecar, namespace, name, pods, replicas=2, kind="Deployment", times=None):
    """Sends a steady load that needs `pods` pods, measured on `replicas` of them."""
    workload = Workload(namespace, name, replicas, POD_CPU, kind)
    times = times or history(seconds=30, step_ms=1000)
    sidecar.write(workload.owners(times) + workload.cadvisor(times, (pods - 0.25) * POD_CPU))


def events(sidecar, **fields):
    """The log's events that have these fields."""
    lines = sidecar.log.split("\n")[:-1]
    return [event for event in map(json.loads, lines) if fields.items() <= event.items()]


def failure(sidecar, result, **fields):
    """Waits for a failed call, which must be both logged and counted, and returns its event."""
    event = eventually(lambda: events(sidecar, component="error", result=result, **fields))[0]
    assert actuations(sidecar, result) >= 1
    return event


def actuations(sidecar, result):
    return sidecar.metrics().total("tidemark_actuations_total", result=result)


def is_failing(sidecar, name):
    return sidecar.value("tidemark_actuation_failing", workload=name) == 1

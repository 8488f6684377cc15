# The quickstart's settings. The demo service is not listed: Tidemark discovers it.
period: 2s # so that there is something to see at once; the default is 60s
defaults:
  startup: 4s
  warmup: 0s
workloads:
  - namespace: monitoring
    name: prometheus
    pod_cpu: 100m
    signals:
      requests: prometheus_http_requests_total{job="prometheus"}
      cpu: process_cpu_seconds_total{job="prometheus"}

# Add this to your own, which scrapes cAdvisor and kube-state-metrics.
remote_write:
  - url: http://127.0.0.1:9201/api/v1/write
scrape_configs:
  - job_name: tidemark
    honor_labels: true
    static_configs:
      - targets: ["127.0.0.1:9201"]

# Tidemark's settings: see docs/settings.md. Validate with `tidemark check`.
period: 60s
defaults:
  target: 0.75
  min_replicas: 1
  max_replicas: 16
  lare: {target_min: 0.50}

# Every workload is observed. Only those listed in scale mode are patched:
#
# workloads:
#   - namespace: shop
#     name: checkout
#     mode: scale

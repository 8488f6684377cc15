apiVersion: v2
name: tidemark
description: A predictive autoscaler that runs beside Prometheus
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.25.0-0"

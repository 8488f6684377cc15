{{- if .Values.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "tidemark.metadata" . | nindent 2 }}
    {{- with .Values.serviceMonitor.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  selector:
    matchLabels:
      {{- include "tidemark.selector" . | nindent 6 }}
  endpoints:
    - port: http
      scheme: {{ include "tidemark.scheme" . }}
      interval: {{ .Values.serviceMonitor.interval }}
      honorLabels: true # or the pod's namespace would replace the workload's
      {{- if .Values.auth.enabled }}
      basicAuth:
        username: {name: {{ include "tidemark.secret" . }}, key: username}
        password: {name: {{ include "tidemark.secret" . }}, key: password}
      {{- end }}
      {{- with .Values.tls.existingSecret }}
      tlsConfig:
        ca: {secret: {name: {{ . }}, key: ca.crt}}
        serverName: {{ include "tidemark.name" $ }}-0.{{ include "tidemark.name" $ }}.{{ $.Release.Namespace }}.svc
      {{- end }}
{{- end }}
{{- if .Values.prometheusRule.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "tidemark.metadata" . | nindent 2 }}
    {{- with .Values.prometheusRule.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  {{- .Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if .Values.dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "tidemark.name" . }}-dashboard
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- toYaml .Values.dashboard.labels | nindent 4 }}
data:
  tidemark.json: |
    {{- .Files.Get "files/dashboard.json" | nindent 4 }}
{{- end }}

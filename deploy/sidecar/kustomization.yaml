# Tidemark as a second container in Prometheus's pod:  kubectl apply -k deploy/sidecar
# It listens on loopback, so only its own pod can reach it, and it needs no password.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: monitoring
resources:
  - prometheus.yaml # put your own in its place
  - rbac.yaml
patches:
  - path: container.yaml
configMapGenerator:
  - name: tidemark-settings
    files: [tidemark.yaml]
  - name: prometheus
    files: [prometheus.yml]
# Set newName to where you pushed the image built from the Dockerfile.
images:
  - name: tidemark
    newName: tidemark
    newTag: 0.1.0

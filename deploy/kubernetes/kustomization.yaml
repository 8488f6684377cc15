# kubectl apply -k deploy/kubernetes
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: tidemark
resources:
  - namespace.yaml
  - serviceaccount.yaml
  - rbac.yaml
  - deployment.yaml
  - service.yaml
# The ConfigMap's name ends in a hash of the settings, so applying a change restarts the pod.
configMapGenerator:
  - name: tidemark
    files: [tidemark.yaml]
# Set newName to where you pushed the image built from the Dockerfile.
images:
  - name: tidemark
    newName: tidemark
    newTag: 0.1.0

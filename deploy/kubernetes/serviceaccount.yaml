apiVersion: v1
kind: ServiceAccount
metadata:
  name: tidemark
  namespace: tidemark

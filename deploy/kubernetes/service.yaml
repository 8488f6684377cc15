apiVersion: v1
kind: Service
metadata:
  name: tidemark
  namespace: tidemark
  labels:
    app.kubernetes.io/name: tidemark
spec:
  selector:
    app.kubernetes.io/name: tidemark
  ports:
    - name: http
      port: 9201
      targetPort: http

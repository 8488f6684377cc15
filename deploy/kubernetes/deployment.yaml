apiVersion: apps/v1
kind: Deployment
metadata:
  name: tidemark
  namespace: tidemark
  labels:
    app.kubernetes.io/name: tidemark
spec:
  # Never two at once: behind the Service, each would see only part of the demand.
  replicas: 1
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app.kubernetes.io/name: tidemark
  template:
    metadata:
      labels:
        app.kubernetes.io/name: tidemark
    spec:
      serviceAccountName: tidemark
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: tidemark
          image: tidemark
          args:
            - serve
            - --config=/etc/tidemark/tidemark.yaml
            - --listen=0.0.0.0:9201
            - --data-dir=/var/lib/tidemark
          ports:
            - name: http
              containerPort: 9201
          livenessProbe:
            httpGet: {path: /-/healthy, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /-/ready, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: settings
              mountPath: /etc/tidemark
              readOnly: true
            - name: state
              mountPath: /var/lib/tidemark
      volumes:
        # Outlives the container but not the pod. A PersistentVolumeClaim would outlive both.
        - name: state
          emptyDir: {}
        - name: settings
          configMap:
            name: tidemark

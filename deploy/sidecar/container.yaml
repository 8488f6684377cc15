apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: prometheus
spec:
  template:
    spec:
      containers:
        # No probes: the kubelet cannot reach loopback, and Prometheus must stay ready without it.
        - name: tidemark
          image: tidemark
          args:
            - serve
            - --config=/etc/tidemark/tidemark.yaml
            - --listen=127.0.0.1:9201
            - --data-dir=/var/lib/tidemark
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tidemark-settings, mountPath: /etc/tidemark, readOnly: true}
            - {name: tidemark-state, mountPath: /var/lib/tidemark}
      volumes:
        - {name: tidemark-settings, configMap: {name: tidemark-settings}}
        - {name: tidemark-state, emptyDir: {}}

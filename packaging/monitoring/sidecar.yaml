# A server under tarn's flight recorder, with `tarn serve` beside it. docs/production.md explains it.
# Change the image, the server's command and its limit. It needs Kubernetes 1.29 or later.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: server
spec:
  replicas: 3
  selector:
    matchLabels: {app: server}
  template:
    metadata:
      labels: {app: server}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8276"
    spec:
      # The sidecar reads the server's /proc. A pod's containers share System V IPC in any case.
      shareProcessNamespace: true
      # One user and group for both containers, so that the sidecar needs no capability.
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      volumes:
        # On disk, since one in memory would count against the server's limit. It has no sizeLimit,
        # which would evict the pod: --window bounds it.
        - name: recordings
          emptyDir: {}
      initContainers:
        - name: tarn
          # The server's own image, which has the binaries that name a recording's frames.
          image: server-with-tarn:1.0
          # This makes it a sidecar: it starts before the server, and ends after it.
          restartPolicy: Always
          command: [tarn, serve, --listen, "0.0.0.0:8276", /var/tarn/rec]
          ports:
            - {name: tarn, containerPort: 8276}
          # No readiness probe: a busy sidecar must not take the server out of its Service.
          resources:
            requests: {cpu: 10m, memory: 64Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            readOnlyRootFilesystem: true
          volumeMounts:
            - {name: recordings, mountPath: /var/tarn, readOnly: true}
      containers:
        - name: server
          image: server-with-tarn:1.0
          command: [tarn, record, --window, 64M, -o, /var/tarn/rec, --, python, serve.py]
          resources:
            requests: {memory: 1Gi}
            limits: {memory: 1Gi}
          # The sidecar cannot read a process that has a capability which it lacks itself.
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: recordings, mountPath: /var/tarn}

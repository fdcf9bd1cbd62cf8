# logweir tail with a volume of its own. First push the image of deploy/Dockerfile, name it below, and run:
#   kubectl create namespace logweir
#   kubectl -n logweir create secret generic logweir --from-literal=shared-key="$(openssl rand -hex 32)"
# fluent-bit then sends to logweir.logweir.svc, port 24224, with the same key.
apiVersion: v1
kind: Service
metadata:
  name: logweir
  namespace: logweir
spec:
  selector:
    app.kubernetes.io/name: logweir
  ports:
    - {name: forward, port: 24224, targetPort: forward}
    - {name: metrics, port: 9464, targetPort: metrics}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: logweir
  namespace: logweir
spec:
  serviceName: logweir
  # One: a chunk that is sent again is recognised only by the instance that took it first.
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: logweir
  template:
    metadata:
      labels:
        app.kubernetes.io/name: logweir
      annotations:
        # Its alerts quote logs, and would be alerted on in turn.
        fluentbit.io/exclude: "true"
        prometheus.io/scrape: "true"
        prometheus.io/port: "9464"
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: logweir
          image: logweir:0.1.0
          args:
            - tail
            - --store=/var/lib/logweir/store
            - --older-than=30d
            - --max-size=40G
            - --forward=0.0.0.0:24224
            - --shared-key-file=/etc/logweir/shared-key
            - --metrics=0.0.0.0:9464
            - --allow-unauthenticated=metrics
            - --format=jsonl
            - --threads=2
            # - --alertmanager=http://alertmanager-operated.monitoring.svc:9093
          ports:
            - {name: forward, containerPort: 24224}
            - {name: metrics, containerPort: 9464}
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 250m, memory: 512Mi}
            # Leaves room for a query run with `kubectl exec`.
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /var/lib/logweir}
            - {name: secret, mountPath: /etc/logweir, readOnly: true}
            - {name: scratch, mountPath: /tmp}
      volumes:
        - {name: secret, secret: {secretName: logweir}}
        - {name: scratch, emptyDir: {}}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 50Gi}

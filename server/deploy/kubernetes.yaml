apiVersion: apps/v1
kind: Deployment
metadata:
  name: tablecheck
spec:
  replicas: 3
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app.kubernetes.io/name: tablecheck}
  template:
    metadata:
      labels: {app.kubernetes.io/name: tablecheck}
    spec:
      # More than --drain-delay and --shutdown-grace together.
      terminationGracePeriodSeconds: 45
      automountServiceAccountToken: false
      # The server reads its flags from TABLECHECK_* variables, which service links also set.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: tablecheck}
      containers:
        - name: server
          image: tablecheck:0.1.0  # Built from the Containerfile; put your registry in front.
          args:
            # Calls keep arriving for a moment after SIGTERM, until every proxy has heard of it.
            - --drain-delay=5
            - --shutdown-grace=30
            # The defaults take no notice of the container's resources.
            - --threads=2
            - --max-memory=1GiB
            - --max-disk=8GiB
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: http, containerPort: 8080}
          resources:
            requests: {cpu: "1", memory: 1536Mi, ephemeral-storage: 9Gi}
            limits: {memory: 1536Mi}
          # These need no token, but cannot speak TLS.
          readinessProbe:
            grpc: {port: 50051, service: tablecheck.v1.TableCheckService}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 2
          livenessProbe:
            grpc: {port: 50051}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          # A streamed Parquet or Arrow file has its index at the end, so it is kept here meanwhile.
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tmp
          emptyDir: {sizeLimit: 9Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: tablecheck
spec:
  selector: {app.kubernetes.io/name: tablecheck}
  ports:
    - {name: grpc, port: 50051, targetPort: grpc, appProtocol: kubernetes.io/h2c}
    - {name: http, port: 8080, targetPort: http, appProtocol: http}
---
# The Service above sends a connection's every call to one pod. This name gives each pod's address,
# so that Envoy or a gRPC client can spread the calls.
apiVersion: v1
kind: Service
metadata:
  name: tablecheck-replicas
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: tablecheck}
  ports:
    - {name: grpc, port: 50051, targetPort: grpc}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: tablecheck
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: tablecheck}

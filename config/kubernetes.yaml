# API processes and workers on your PostgreSQL and your S3 bucket. Build and push the image, put its name below,
# and make the first key from any machine that reaches the database; the pods do not start without one.
#
#   RELABEL_DATABASE__URL=postgres://... relabel keys create TENANT
#   kubectl create secret generic relabel --from-literal=RELABEL_DATABASE__URL=postgres://... \
#     --from-literal=AWS_ACCESS_KEY_ID=... --from-literal=AWS_SECRET_ACCESS_KEY=...
#   kubectl apply -f config/kubernetes.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: relabel
data:
  RELABEL_STORAGE__URL: s3://your-bucket/relabel
  AWS_REGION: us-east-1
  # 80% of a worker's limit. The API processes refuse a batch that needs more.
  RELABEL_JOBS__MEMORY: 12.8 GiB
---
apiVersion: v1
kind: Service
metadata:
  name: relabel
spec:
  selector: {app: relabel, role: api}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: relabel-api
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: relabel, role: api}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: relabel-api
spec:
  replicas: 2
  selector:
    matchLabels: {app: relabel, role: api}
  template:
    metadata:
      labels: {app: relabel, role: api}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "8080"}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: relabel
          image: relabel:0.2.0
          args: [serve, --role, api]
          envFrom:
            - secretRef: {name: relabel}
            - configMapRef: {name: relabel}
          ports:
            - {name: http, containerPort: 8080}
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 3
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 150
          lifecycle:
            # The pod leaves the Service before it stops listening.
            preStop:
              exec: {command: [sleep, "5"]}
          resources:
            requests: {cpu: "1", memory: 2Gi}
            limits: {memory: 8Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: data, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: relabel-worker
spec:
  replicas: 2
  selector:
    matchLabels: {app: relabel, role: worker}
  template:
    metadata:
      labels: {app: relabel, role: worker}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "8080"}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: relabel
          image: relabel:0.2.0
          args: [serve, --role, worker]
          envFrom:
            - secretRef: {name: relabel}
            - configMapRef: {name: relabel}
          ports:
            - {name: http, containerPort: 8080}
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 3
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 150
          resources:
            requests: {cpu: "2", memory: 16Gi}
            limits: {memory: 16Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: data, emptyDir: {}}
        - {name: tmp, emptyDir: {}}

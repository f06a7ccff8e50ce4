apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: coordinator
spec:
  replicas: 2
  ordinals: { start: 1 }
  serviceName: coordinator
  # After an outage, no pod may wait for another to be ready first.
  podManagementPolicy: Parallel
  # A rolling update could then delete a pod while another is down, so roll.sh replaces the pods.
  updateStrategy: { type: OnDelete, rollingUpdate: null }
  # As long as DNS may cache the address of the pod before.
  minReadySeconds: 30
  selector:
    matchLabels: { app.kubernetes.io/name: highwater, app.kubernetes.io/component: coordinator }
  template:
    metadata:
      labels: { app.kubernetes.io/name: highwater, app.kubernetes.io/component: coordinator }
      annotations: { prometheus.io/scrape: "true", prometheus.io/port: "9404" }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: { app.kubernetes.io/name: highwater, app.kubernetes.io/component: coordinator }
      topologySpreadConstraints:
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/name: highwater, app.kubernetes.io/component: coordinator }
      containers:
        - name: highwater
          image: highwater:0.1.0
          args: [coordinator]
          envFrom:
            - configMapRef: { name: settings }
          env:
            - name: POD_NAME
              valueFrom: { fieldRef: { fieldPath: metadata.name } }
            - name: NAMESPACE
              valueFrom: { fieldRef: { fieldPath: metadata.namespace } }
            - name: REDIS_PASSWORD
              valueFrom: { secretKeyRef: { name: highwater, key: redis-password } }
            - name: HIGHWATER_METADATA_URL
              value: $(REDIS_SCHEME)://:$(REDIS_PASSWORD)@sentinel-0,sentinel-1,sentinel-2/highwater?sentinelPassword=$(REDIS_PASSWORD)
            - name: HIGHWATER_INTERNAL_ADVERTISED_HOST
              value: $(POD_NAME).coordinator.$(NAMESPACE).svc
          ports:
            - { name: internal, containerPort: 19093 }
            - { name: metrics, containerPort: 9404 }
          readinessProbe:
            httpGet: { path: /health/ready, port: metrics }
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: { path: /health/live, port: metrics }
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests: { cpu: 250m, memory: 512Mi }
            limits: { memory: 2Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
---
# Gives each pod its name, which must resolve before the pod is ready.
apiVersion: v1
kind: Service
metadata:
  name: coordinator
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: { app.kubernetes.io/name: highwater, app.kubernetes.io/component: coordinator }
  ports:
    - { name: internal, port: 19093 }
    - { name: metrics, port: 9404 }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: coordinator
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/name: highwater, app.kubernetes.io/component: coordinator }

apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: broker
spec:
  replicas: 3
  ordinals: { start: 1 }
  serviceName: broker
  # After an outage, no pod may wait for another to be ready first.
  podManagementPolicy: Parallel
  # A rolling update could then delete a pod while another is down, so roll.sh replaces the pods.
  updateStrategy: { type: OnDelete, rollingUpdate: null }
  # As long as DNS may cache the address of the pod before.
  minReadySeconds: 30
  selector:
    matchLabels: { app.kubernetes.io/name: highwater, app.kubernetes.io/component: broker }
  template:
    metadata:
      labels: { app.kubernetes.io/name: highwater, app.kubernetes.io/component: broker }
      annotations: { prometheus.io/scrape: "true", prometheus.io/port: "9404" }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: { app.kubernetes.io/name: highwater, app.kubernetes.io/component: broker }
      topologySpreadConstraints:
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/name: highwater, app.kubernetes.io/component: broker }
      containers:
        - name: highwater
          image: highwater:0.1.0
          args: [broker]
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
              value: $(POD_NAME).broker.$(NAMESPACE).svc
            - name: HIGHWATER_BROKER_ID
              valueFrom: { fieldRef: { fieldPath: "metadata.labels['apps.kubernetes.io/pod-index']" } }
            - name: HIGHWATER_ADVERTISED_LISTENERS
              value: CLIENT://$(POD_NAME).broker.$(NAMESPACE).svc:9092
            - name: HIGHWATER_HTTP_ALLOWED_HOSTS
              value: highwater,highwater.$(NAMESPACE),highwater.$(NAMESPACE).svc,highwater.$(NAMESPACE).svc.cluster.local
            - name: HIGHWATER_ADMIN_PASSWORD
              valueFrom: { secretKeyRef: { name: highwater, key: admin-password } }
          ports:
            - { name: client, containerPort: 9092 }
            - { name: internal, containerPort: 19093 }
            - { name: metrics, containerPort: 9404 }
          # Holds a rollout or a drain until this broker is back in its ISRs. A refill may take a day.
          startupProbe:
            httpGet: { path: /health/in-sync, port: metrics }
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 43200
          readinessProbe:
            httpGet: { path: /health/ready, port: metrics }
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: { path: /health/live, port: metrics }
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests: { cpu: "1", memory: 2Gi }
            # The page cache counts against it, and serves the readers.
            limits: { memory: 2Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /var/lib/highwater }
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 100Gi }
---
# Gives each pod its name, which must resolve before the pod is ready.
apiVersion: v1
kind: Service
metadata:
  name: broker
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: { app.kubernetes.io/name: highwater, app.kubernetes.io/component: broker }
  ports:
    - { name: client, port: 9092 }
    - { name: internal, port: 19093 }
    - { name: metrics, port: 9404 }
---
# Where clients start: any broker that is ready.
apiVersion: v1
kind: Service
metadata:
  name: highwater
spec:
  selector: { app.kubernetes.io/name: highwater, app.kubernetes.io/component: broker }
  ports:
    - { name: client, port: 9092 }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: broker
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/name: highwater, app.kubernetes.io/component: broker }

apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: redis
spec:
  replicas: 3
  # Required, and not used: each pod has a Service of its own.
  serviceName: redis
  # After an outage, no pod may wait for another to be ready first.
  podManagementPolicy: Parallel
  # A rolling update could then delete a pod while another is down, so roll.sh replaces the pods.
  updateStrategy: { type: OnDelete, rollingUpdate: null }
  minReadySeconds: 10
  selector:
    matchLabels: { app.kubernetes.io/name: highwater, app.kubernetes.io/component: redis }
  template:
    metadata:
      labels: { app.kubernetes.io/name: highwater, app.kubernetes.io/component: redis }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        runAsGroup: 999
        fsGroup: 999
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: { app.kubernetes.io/name: highwater, app.kubernetes.io/component: redis }
      topologySpreadConstraints:
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/name: highwater, app.kubernetes.io/component: redis }
      containers:
        - name: redis
          image: redis:7
          command: [sh, /scripts/start-redis.sh, server]
          workingDir: /data
          env:
            - name: POD_NAME
              valueFrom: { fieldRef: { fieldPath: metadata.name } }
            - name: REDIS_PASSWORD
              valueFrom: { secretKeyRef: { name: highwater, key: redis-password } }
            - name: REDISCLI_AUTH
              value: $(REDIS_PASSWORD)
          ports:
            - { name: redis, containerPort: 6379 }
          readinessProbe:
            exec:
              command: [sh, -c, "redis-cli $CLI_FLAGS role | grep -qx -e master -e connected"]
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            exec:
              command: [sh, -c, "redis-cli $CLI_FLAGS ping"]
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests: { cpu: 50m, memory: 128Mi }
            limits: { memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /data }
            - { name: scripts, mountPath: /scripts }
      volumes:
        - name: scripts
          configMap: { name: redis-start }
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 1Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: redis-0
spec:
  publishNotReadyAddresses: true
  selector: { statefulset.kubernetes.io/pod-name: redis-0 }
  ports: [{ port: 6379 }]
---
apiVersion: v1
kind: Service
metadata:
  name: redis-1
spec:
  publishNotReadyAddresses: true
  selector: { statefulset.kubernetes.io/pod-name: redis-1 }
  ports: [{ port: 6379 }]
---
apiVersion: v1
kind: Service
metadata:
  name: redis-2
spec:
  publishNotReadyAddresses: true
  selector: { statefulset.kubernetes.io/pod-name: redis-2 }
  ports: [{ port: 6379 }]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: redis
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/name: highwater, app.kubernetes.io/component: redis }

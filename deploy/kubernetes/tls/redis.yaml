apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: each-target
spec:
  template:
    spec:
      containers:
        - name: redis
          env:
            - { name: TLS_DIR, value: /tls }
            - { name: CLI_FLAGS, value: --tls --cacert /tls/ca.crt }
          volumeMounts:
            - { name: tls, mountPath: /tls, readOnly: true }
      volumes:
        - name: tls
          secret: { secretName: highwater-tls }

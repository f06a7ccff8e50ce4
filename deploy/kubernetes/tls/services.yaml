apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: each-target
spec:
  template:
    spec:
      containers:
        - name: highwater
          volumeMounts:
            - { name: tls, mountPath: /tls, readOnly: true }
      volumes:
        - name: tls
          secret: { secretName: highwater-tls }

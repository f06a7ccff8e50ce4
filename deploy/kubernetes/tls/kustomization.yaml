# TLS for clients, between services and for Redis.
# Needs a Secret named "highwater-tls", with the keys tls.crt, tls.key and ca.crt: see docs/kubernetes.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: highwater

resources: [../base]

configMapGenerator:
  - name: settings
    behavior: merge
    envs: [settings.env]

patches:
  - path: services.yaml
    target: { kind: StatefulSet, name: broker|controller|coordinator }
  - path: redis.yaml
    target: { kind: StatefulSet, name: redis|sentinel }

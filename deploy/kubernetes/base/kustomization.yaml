# Needs a Secret named "highwater", with the keys admin-password and redis-password: see docs/kubernetes.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: highwater

resources:
  - brokers.yaml
  - controllers.yaml
  - coordinators.yaml
  - redis.yaml
  - sentinels.yaml
  - network-policy.yaml

# Their names get a hash of their content, so a change restarts the pods that read them.
configMapGenerator:
  - name: settings
    envs: [settings.env]
  - name: redis-start
    files: [start-redis.sh]

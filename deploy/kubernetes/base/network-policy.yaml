# Every pod is selected by one of these, so whatever they do not name is refused.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: services
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: highwater }
    matchExpressions:
      - { key: app.kubernetes.io/component, operator: In, values: [broker, controller, coordinator] }
  policyTypes: [Ingress]
  ingress:
    - ports: [{ port: 9092 }]
      from:
        - podSelector: {}
        - namespaceSelector: { matchLabels: { highwater-client: "true" } }
    - ports: [{ port: 19093 }]
      from:
        - podSelector: { matchLabels: { app.kubernetes.io/name: highwater } }
    - ports: [{ port: 9404 }]
      from:
        - namespaceSelector: { matchLabels: { highwater-monitoring: "true" } }
---
# Redis holds the cluster's secret and the users' credentials.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: redis
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: highwater }
    matchExpressions:
      - { key: app.kubernetes.io/component, operator: In, values: [redis, sentinel] }
  policyTypes: [Ingress]
  ingress:
    - ports: [{ port: 6379 }, { port: 26379 }]
      from:
        - podSelector: { matchLabels: { app.kubernetes.io/name: highwater } }

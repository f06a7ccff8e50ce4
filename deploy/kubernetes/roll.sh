#!/bin/sh
# Usage: roll.sh NAMESPACE [STATEFULSET...]
#
# Replaces the pods that differ from their StatefulSet, one at a time. Kubernetes' own rolling update can delete
# a pod while another is down, if the pods start in parallel, as these must. This script evicts a pod only while
# all the others of its set are well, and the API server checks the disruption budget once more as it evicts.
set -eu
namespace=${1:?Give the namespace, as in: roll.sh highwater}
shift
[ $# -gt 0 ] || set -- sentinel redis controller coordinator broker
: "${ROLL_INTERVAL_SECONDS:=5}"

SET_FIELDS='{.metadata.generation},{.status.observedGeneration},{.spec.replicas},{.status.availableReplicas},{.status.updateRevision}'
POD_FIELDS='{range .items[*]}{.metadata.name},{.metadata.labels.controller-revision-hash},{.status.conditions[?(@.type=="Ready")].status},{.metadata.deletionTimestamp}{"\n"}{end}'
IN_SYNC='fetch("http://127.0.0.1:9404/health/in-sync").then((reply) => process.exit(reply.ok ? 0 : 1))'

kube() {
  kubectl --namespace "$namespace" "$@"
}

# A broker that has fallen behind since its start is still ready, so it is asked.
is_in_sync() {
  [ "$1" != broker ] || kube exec "$2" -- node -e "$IN_SYNC" >/dev/null 2>&1
}

evict() {
  printf '{"apiVersion":"policy/v1","kind":"Eviction","metadata":{"name":"%s"}}' "$1" |
    kube create --raw "/api/v1/namespaces/$namespace/pods/$1/eviction" -f - >/dev/null
}

# Sets `action` to done, wait or evict, and `subject` to what it waits for or evicts.
decide() {
  fields=$(kube get statefulset "$1" -o "jsonpath=$SET_FIELDS")
  IFS=, read -r generation observed replicas available wanted <<END
$fields
END
  pods=$(kube get pods -l "app.kubernetes.io/name=highwater,app.kubernetes.io/component=$1" -o "jsonpath=$POD_FIELDS")
  well=0 unready=0 unwell='' outdated='' outdated_unwell=''
  for row in $pods; do
    IFS=, read -r pod revision ready deleted <<END
$row
END
    if [ -z "$deleted" ] && [ "$ready" = True ] && is_in_sync "$1" "$pod"; then
      well=$((well + 1))
      [ "$revision" = "$wanted" ] || outdated=$pod
    else
      unwell="$unwell $pod"
      [ "$ready" = True ] || unready=$((unready + 1))
      [ -n "$deleted" ] || [ "$revision" = "$wanted" ] || outdated_unwell=$pod
    fi
  done

  action=wait subject=${unwell:-" the pods of $1"}
  # A pod counts as available once it has been ready for minReadySeconds.
  if [ "$generation" != "$observed" ] || [ $((${available:-0} + unready)) -lt "$replicas" ]; then
    return 0
  elif [ -z "$unwell" ] && [ "$well" = "$replicas" ]; then
    action=${outdated:+evict} subject=$outdated
    action=${action:-done}
  elif [ "$unwell" = " $outdated_unwell" ] && [ $((well + 1)) = "$replicas" ]; then
    # Replacing the only pod that is unwell takes no second one down, and is how a bad change is undone.
    action=evict subject=$outdated_unwell
  fi
}

for statefulset; do
  said=''
  while :; do
    decide "$statefulset"
    [ "$action" != done ] || break
    if [ "$action" = wait ]; then
      [ "$said" = "$subject" ] || echo "Waiting for$subject."
      said=$subject
    elif evict "$subject"; then
      echo "Evicted $subject."
    fi
    sleep "$ROLL_INTERVAL_SECONDS"
  done
  echo "The pods of $statefulset are up to date."
done

# docs/operations.md says what to do for each alert.
# Scrape all services of a cluster as one job, whose name starts with "highwater".
# Every broker reports the highwater_cluster_* gauges for the whole cluster, so they are never summed.

groups:
  - name: highwater-partitions
    rules:
      - alert: HighwaterPartitionsOffline
        expr: max by (job) (highwater_cluster_offline_partitions) > 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "Partitions with no leader, which can be neither read nor written: {{ $value }}"

      - alert: HighwaterPartitionsUnderMinIsr
        expr: max by (job) (highwater_cluster_under_min_isr_partitions) > 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "Partitions with too few replicas in sync to take writes: {{ $value }}"

      - alert: HighwaterPartitionsUnderReplicated
        expr: max by (job) (highwater_cluster_under_replicated_partitions) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Partitions with a replica out of sync: {{ $value }}"

      - alert: HighwaterUncleanElection
        # After an outage, a new controller can elect before its first scrape, which no increase would show.
        expr: >-
          count by (job) (
            increase(highwater_unclean_elections_total[1h]) > 0
            or highwater_unclean_elections_total > 0 and on (job, instance) time() - process_start_time_seconds < 3600
          )
        labels: { severity: critical }
        annotations:
          summary: A leader that may lack acknowledged records was elected in the last hour

      - alert: HighwaterIsrUnstable
        expr: sum by (job) (increase(highwater_isr_shrinks_total[10m])) > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: Replicas keep falling out of sync

  - name: highwater-services
    rules:
      - alert: HighwaterNoBrokerReady
        expr: count by (job) (up{job=~"highwater.*"}) unless count by (job) (highwater_ready{role="broker"} == 1)
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: No broker is ready to serve

      - alert: HighwaterNoActiveService
        expr: min by (job, role) (highwater_cluster_active) == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "No {{ $labels.role }} is active and able to work"

      - alert: HighwaterServiceDown
        expr: up{job=~"highwater.*"} == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} does not answer scrapes"

      - alert: HighwaterServiceNotReady
        expr: highwater_ready == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The {{ $labels.role }} {{ $labels.instance }} runs, and is not ready"

      - alert: HighwaterEventLoopDelayed
        expr: nodejs_eventloop_lag_p99_seconds{job=~"highwater.*"} > 0.25
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} is short of CPU time"

      - alert: HighwaterStoreUnreachable
        expr: count by (job) (highwater_store_reachable == 0)
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "Services that cannot read or write the metadata store: {{ $value }}"

      - alert: HighwaterStoreRestoring
        expr: max by (job) (highwater_store_restoring) == 1
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: The metadata store waits for more brokers to restore it

  - name: highwater-disks
    rules:
      - alert: HighwaterDiskFull
        expr: highwater_disk_full == 1
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} refuses records for the lack of room"

      - alert: HighwaterDiskLow
        expr: highwater_disk_free_bytes / highwater_disk_size_bytes < 0.15
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} has {{ $value | humanizePercentage }} of its disk left"

      - alert: HighwaterReplicasFaulty
        expr: highwater_faulty_replicas > 0
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: "Replicas with a failed or damaged log on {{ $labels.instance }}: {{ $value }}"

      - alert: HighwaterSyncsSlow
        expr: histogram_quantile(0.99, rate(highwater_disk_sync_duration_seconds_bucket[5m])) > 0.25
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "The disk of {{ $labels.instance }} is slow to sync"

  - name: highwater-clients
    rules:
      - alert: HighwaterRequestsFailing
        expr: >-
          sum by (job, front, api) (rate(highwater_request_failures_total[5m]))
          / sum by (job, front, api) (rate(highwater_request_duration_seconds_count[5m])) > 0.05
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value | humanizePercentage }} of {{ $labels.api }} requests fail"

      - alert: HighwaterGroupFallingBehind
        # Without the instance, so that the alert carries on when another coordinator takes over.
        # A lag that is unknown in some partitions counts with its known part.
        expr: >-
          max by (job, group, topic) (highwater_group_lag or highwater_group_lag_at_least) > 1000
          and max by (job, group, topic) (highwater_group_lag or highwater_group_lag_at_least)
            >= max by (job, group, topic) (highwater_group_lag offset 15m or highwater_group_lag_at_least offset 15m)
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "Group {{ $labels.group }} is not catching up with {{ $labels.topic }}"

      - alert: HighwaterGroupNotCommitting
        # A consumer that began at the end has nothing to commit. So a group is excused while it keeps the
        # same members and no record arrives. The wait is below the 10 minutes for which a group with no offsets is kept.
        expr: >-
          max by (job, group, topic) (highwater_group_records_without_commit) > 0
          unless (
            max by (job, group, topic) (highwater_group_records_without_commit)
              <= min by (job, group, topic) (min_over_time(highwater_group_records_without_commit[1h]))
            and on (job, group) highwater_group_stable_seconds >= 180
          )
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Group {{ $labels.group }} has never committed in partitions of {{ $labels.topic }} that hold {{ $value }} records"

      - alert: HighwaterQueueFallingBehind
        expr: max by (job, queue, topic) (highwater_queue_oldest_age_seconds) > 900
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Queue {{ $labels.queue }} has a record of {{ $labels.topic }} that has been due for {{ $value | humanizeDuration }}"

      - alert: HighwaterQueueDeadLetters
        # A new series has no increase, though its first value may count dead letters already.
        expr: >-
          sum by (job, queue, topic) (
            (highwater_queue_dead_lettered_total unless last_over_time(highwater_queue_dead_lettered_total[1h] offset 15m))
            or increase(highwater_queue_dead_lettered_total[15m])
          ) > 0
        labels: { severity: warning }
        annotations:
          summary: "Queue {{ $labels.queue }} has dead-lettered records of {{ $labels.topic }} in the last 15 minutes"

      - alert: HighwaterLoginsFailing
        expr: sum by (job) (rate(highwater_failed_logins_total[5m])) > 0.1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Logins keep failing

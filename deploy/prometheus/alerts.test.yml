# promtool test rules deploy/prometheus/alerts.test.yml
# Samples are a minute apart. A check with no exp_alerts expects silence.
rule_files: [alerts.yml]

tests:
  - name: offline partitions are counted once, and an election is waited out
    interval: 1m
    input_series:
      - series: highwater_cluster_offline_partitions{job="highwater",instance="a"}
        values: 0 2 0 2x5
      - series: highwater_cluster_offline_partitions{job="highwater",instance="b"}
        values: 0 2 0 2x5
    alert_rule_test:
      - { alertname: HighwaterPartitionsOffline, eval_time: 1m }
      - alertname: HighwaterPartitionsOffline
        eval_time: 4m
        exp_alerts:
          - exp_labels: { job: highwater, severity: critical }
            exp_annotations:
              { summary: "Partitions with no leader, which can be neither read nor written: 2" }

  - name: too few replicas in sync
    interval: 1m
    input_series:
      - series: highwater_cluster_under_min_isr_partitions{job="highwater",instance="a"}
        values: 0 0 3x5
    alert_rule_test:
      - { alertname: HighwaterPartitionsUnderMinIsr, eval_time: 2m }
      - alertname: HighwaterPartitionsUnderMinIsr
        eval_time: 3m
        exp_alerts:
          - exp_labels: { job: highwater, severity: critical }
            exp_annotations: { summary: "Partitions with too few replicas in sync to take writes: 3" }

  - name: a restart is no cause for alarm, and a longer absence is
    interval: 1m
    input_series:
      - series: highwater_cluster_under_replicated_partitions{job="highwater",instance="a"}
        values: 4x5 0 4x12
    alert_rule_test:
      - { alertname: HighwaterPartitionsUnderReplicated, eval_time: 12m }
      - alertname: HighwaterPartitionsUnderReplicated
        eval_time: 17m
        exp_alerts:
          - exp_labels: { job: highwater, severity: warning }
            exp_annotations: { summary: "Partitions with a replica out of sync: 4" }

  - name: an unclean election shows for an hour
    interval: 1m
    input_series:
      - series: highwater_unclean_elections_total{job="highwater",instance="a"}
        values: 0x5 1x70
      - series: process_start_time_seconds{job="highwater",instance="a"}
        values: -9000x75
    alert_rule_test:
      - { alertname: HighwaterUncleanElection, eval_time: 5m }
      - alertname: HighwaterUncleanElection
        eval_time: 7m
        exp_alerts:
          - exp_labels: { job: highwater, severity: critical }
            exp_annotations:
              { summary: "A leader that may lack acknowledged records was elected in the last hour" }
      - { alertname: HighwaterUncleanElection, eval_time: 70m }

  - name: so does one from before the controller's first scrape
    interval: 1m
    input_series:
      - series: highwater_unclean_elections_total{job="highwater",instance="a"}
        values: 1x70
      - series: process_start_time_seconds{job="highwater",instance="a"}
        values: 0x70
    alert_rule_test:
      - alertname: HighwaterUncleanElection
        eval_time: 1m
        exp_alerts:
          - exp_labels: { job: highwater, severity: critical }
            exp_annotations:
              { summary: "A leader that may lack acknowledged records was elected in the last hour" }
      - { alertname: HighwaterUncleanElection, eval_time: 70m }

  - name: one shrink passes, and repeated ones do not
    interval: 1m
    input_series:
      - series: highwater_isr_shrinks_total{job="highwater",instance="a"}
        values: 0 9x40 9+1x40
    alert_rule_test:
      - { alertname: HighwaterIsrUnstable, eval_time: 40m }
      - alertname: HighwaterIsrUnstable
        eval_time: 80m
        exp_alerts:
          - exp_labels: { job: highwater, severity: warning }
            exp_annotations: { summary: "Replicas keep falling out of sync" }

  - name: the last broker goes, with its metrics
    interval: 1m
    input_series:
      - series: up{job="highwater",instance="a"}
        values: 1x2 0x5
      - series: highwater_ready{job="highwater",instance="a",role="broker"}
        values: 1x2 stale
      - series: highwater_ready{job="highwater",instance="b",role="controller"}
        values: 1x8
    alert_rule_test:
      - { alertname: HighwaterNoBrokerReady, eval_time: 2m }
      - alertname: HighwaterNoBrokerReady
        eval_time: 5m
        exp_alerts:
          - exp_labels: { job: highwater, severity: critical }
            exp_annotations: { summary: "No broker is ready to serve" }

  - name: a role with no holder is named
    interval: 1m
    input_series:
      - series: highwater_cluster_active{job="highwater",instance="a",role="controller"}
        values: 1x8
      - series: highwater_cluster_active{job="highwater",instance="a",role="coordinator"}
        values: 1 1 0x5
    alert_rule_test:
      - { alertname: HighwaterNoActiveService, eval_time: 2m }
      - alertname: HighwaterNoActiveService
        eval_time: 4m
        exp_alerts:
          - exp_labels: { job: highwater, role: coordinator, severity: critical }
            exp_annotations: { summary: "No coordinator is active and able to work" }

  - name: other jobs' targets are passed over
    interval: 1m
    input_series:
      - series: up{job="highwater",instance="a"}
        values: 0x8
      - series: up{job="other"}
        values: 0x8
    alert_rule_test:
      - { alertname: HighwaterServiceDown, eval_time: 4m }
      - alertname: HighwaterServiceDown
        eval_time: 5m
        exp_alerts:
          - exp_labels: { job: highwater, instance: a, severity: warning }
            exp_annotations: { summary: "a does not answer scrapes" }

  - name: a service that stays unready
    interval: 1m
    input_series:
      - series: highwater_ready{job="highwater",instance="a",role="broker"}
        values: 0x8
      - series: highwater_ready{job="highwater",instance="b",role="broker"}
        values: 1x8
    alert_rule_test:
      - { alertname: HighwaterServiceNotReady, eval_time: 4m }
      - alertname: HighwaterServiceNotReady
        eval_time: 5m
        exp_alerts:
          - exp_labels: { job: highwater, instance: a, role: broker, severity: warning }
            exp_annotations: { summary: "The broker a runs, and is not ready" }

  - name: a delayed event loop
    interval: 1m
    input_series:
      - series: nodejs_eventloop_lag_p99_seconds{job="highwater",instance="a"}
        values: 0.3x12
      - series: nodejs_eventloop_lag_p99_seconds{job="highwater",instance="b"}
        values: 0.01x12
    alert_rule_test:
      - { alertname: HighwaterEventLoopDelayed, eval_time: 9m }
      - alertname: HighwaterEventLoopDelayed
        eval_time: 10m
        exp_alerts:
          - exp_labels: { job: highwater, instance: a, severity: warning }
            exp_annotations: { summary: "a is short of CPU time" }

  - name: a failover of the store passes, and an outage is one alert
    interval: 1m
    input_series:
      - series: highwater_store_reachable{job="highwater",instance="a"}
        values: 1 0 1 0x5
      - series: highwater_store_reachable{job="highwater",instance="b"}
        values: 1 0 1 0x5
    alert_rule_test:
      - { alertname: HighwaterStoreUnreachable, eval_time: 1m }
      - alertname: HighwaterStoreUnreachable
        eval_time: 4m
        exp_alerts:
          - exp_labels: { job: highwater, severity: critical }
            exp_annotations: { summary: "Services that cannot read or write the metadata store: 2" }

  - name: a restoration that does not end
    interval: 1m
    input_series:
      - series: highwater_store_restoring{job="highwater",instance="a"}
        values: 0 1x8
    alert_rule_test:
      - { alertname: HighwaterStoreRestoring, eval_time: 5m }
      - alertname: HighwaterStoreRestoring
        eval_time: 6m
        exp_alerts:
          - exp_labels: { job: highwater, severity: critical }
            exp_annotations: { summary: "The metadata store waits for more brokers to restore it" }

  - name: a full disk is reported at once
    interval: 1m
    input_series:
      - series: highwater_disk_full{job="highwater",instance="a"}
        values: 0 1
    alert_rule_test:
      - { alertname: HighwaterDiskFull, eval_time: 0m }
      - alertname: HighwaterDiskFull
        eval_time: 1m
        exp_alerts:
          - exp_labels: { job: highwater, instance: a, severity: critical }
            exp_annotations: { summary: "a refuses records for the lack of room" }

  - name: a disk that is nearly full
    interval: 1m
    input_series:
      - series: highwater_disk_free_bytes{job="highwater",instance="a"}
        values: 20x10 10x12
      - series: highwater_disk_size_bytes{job="highwater",instance="a"}
        values: 100x23
    alert_rule_test:
      - { alertname: HighwaterDiskLow, eval_time: 20m }
      - alertname: HighwaterDiskLow
        eval_time: 21m
        exp_alerts:
          - exp_labels: { job: highwater, instance: a, severity: warning }
            exp_annotations: { summary: "a has 10% of its disk left" }

  - name: a replica that does not mend itself
    interval: 1m
    input_series:
      - series: highwater_faulty_replicas{job="highwater",instance="a"}
        values: 1 0 1x5
    alert_rule_test:
      - { alertname: HighwaterReplicasFaulty, eval_time: 3m }
      - alertname: HighwaterReplicasFaulty
        eval_time: 4m
        exp_alerts:
          - exp_labels: { job: highwater, instance: a, severity: warning }
            exp_annotations: { summary: "Replicas with a failed or damaged log on a: 1" }

  - name: one sync in ten is slow
    interval: 1m
    input_series:
      - series: highwater_disk_sync_duration_seconds_bucket{job="highwater",instance="a",le="0.25"}
        values: 0+90x15
      - series: highwater_disk_sync_duration_seconds_bucket{job="highwater",instance="a",le="0.5"}
        values: 0+100x15
      - series: highwater_disk_sync_duration_seconds_bucket{job="highwater",instance="a",le="+Inf"}
        values: 0+100x15
      - series: highwater_disk_sync_duration_seconds_bucket{job="highwater",instance="b",le="0.25"}
        values: 0+100x15
      - series: highwater_disk_sync_duration_seconds_bucket{job="highwater",instance="b",le="+Inf"}
        values: 0+100x15
    alert_rule_test:
      - alertname: HighwaterSyncsSlow
        eval_time: 12m
        exp_alerts:
          - exp_labels: { job: highwater, instance: a, severity: warning }
            exp_annotations: { summary: "The disk of a is slow to sync" }

  - name: many good requests of one kind do not hide the failures of another
    interval: 1m
    input_series:
      - series: highwater_request_failures_total{job="highwater",instance="a",front="kafka",api="Produce"}
        values: 0+30x15
      - series: highwater_request_duration_seconds_count{job="highwater",instance="a",front="kafka",api="Produce"}
        values: 0+60x15
      - series: highwater_request_failures_total{job="highwater",instance="a",front="kafka",api="Fetch"}
        values: 0+1x15
      - series: highwater_request_duration_seconds_count{job="highwater",instance="a",front="kafka",api="Fetch"}
        values: 0+6000x15
    alert_rule_test:
      - alertname: HighwaterRequestsFailing
        eval_time: 12m
        exp_alerts:
          - exp_labels: { job: highwater, front: kafka, api: Produce, severity: warning }
            exp_annotations: { summary: "50% of Produce requests fail" }

  - name: a stuck group is reported across a failover, and one that catches up or is close is not
    interval: 1m
    input_series:
      - series: highwater_group_lag{job="highwater",instance="a",group="stuck",topic="orders"}
        values: 5000x19 stale
      - series: highwater_group_lag{job="highwater",instance="b",group="stuck",topic="orders"}
        values: _x20 5000x15
      - series: highwater_group_lag{job="highwater",instance="a",group="busy",topic="orders"}
        values: 9000-100x35
      - series: highwater_group_lag{job="highwater",instance="a",group="close",topic="orders"}
        values: 0+10x35
    alert_rule_test:
      - { alertname: HighwaterGroupFallingBehind, eval_time: 29m }
      - alertname: HighwaterGroupFallingBehind
        eval_time: 30m
        exp_alerts:
          - exp_labels: { job: highwater, group: stuck, topic: orders, severity: warning }
            exp_annotations: { summary: "Group stuck is not catching up with orders" }

  - name: a stuck group is reported though a part of its lag becomes unknown
    interval: 1m
    input_series:
      - series: highwater_group_lag{job="highwater",instance="a",group="stuck",topic="orders"}
        values: 5000x19 stale
      - series: highwater_group_lag_at_least{job="highwater",instance="a",group="stuck",topic="orders"}
        values: _x20 5000x15
    alert_rule_test:
      - alertname: HighwaterGroupFallingBehind
        eval_time: 30m
        exp_alerts:
          - exp_labels: { job: highwater, group: stuck, topic: orders, severity: warning }
            exp_annotations: { summary: "Group stuck is not catching up with orders" }

  - name: a consumer that crashes, restarts or hangs before its first commit is reported, and one that waits at the end is not
    interval: 1m
    input_series:
      - series: highwater_group_records_without_commit{job="highwater",instance="a",group="crashed",topic="orders"}
        values: 901x10
      - series: highwater_group_stable_seconds{job="highwater",instance="a",group="crashed"}
        values: 0x10
      - series: highwater_group_records_without_commit{job="highwater",instance="a",group="restarting",topic="orders"}
        values: 901x10
      - series: highwater_group_stable_seconds{job="highwater",instance="a",group="restarting"}
        values: 10 70 0 10 70 0 0 10 70 0 0
      - series: highwater_group_records_without_commit{job="highwater",instance="a",group="hung",topic="orders"}
        values: 900+1x10
      - series: highwater_group_stable_seconds{job="highwater",instance="a",group="hung"}
        values: 0+60x10
      - series: highwater_group_records_without_commit{job="highwater",instance="a",group="waiting",topic="orders"}
        values: 900x9 stale
      - series: highwater_group_stable_seconds{job="highwater",instance="a",group="waiting"}
        values: 0+60x9 stale
      - series: highwater_group_records_without_commit{job="highwater",instance="b",group="waiting",topic="orders"}
        values: _x10 900x20
      - series: highwater_group_stable_seconds{job="highwater",instance="b",group="waiting"}
        values: _x10 0+60x20
      - series: highwater_group_records_without_commit{job="highwater",instance="a",group="starting",topic="orders"}
        values: 901x2 stale
      - series: highwater_group_stable_seconds{job="highwater",instance="a",group="starting"}
        values: 0+60x2 stale
    alert_rule_test:
      - { alertname: HighwaterGroupNotCommitting, eval_time: 4m }
      - alertname: HighwaterGroupNotCommitting
        eval_time: 6m
        exp_alerts:
          - exp_labels: { job: highwater, group: crashed, topic: orders, severity: warning }
            exp_annotations:
              summary: "Group crashed has never committed in partitions of orders that hold 901 records"
          - exp_labels: { job: highwater, group: restarting, topic: orders, severity: warning }
            exp_annotations:
              summary: "Group restarting has never committed in partitions of orders that hold 901 records"
          - exp_labels: { job: highwater, group: hung, topic: orders, severity: warning }
            exp_annotations:
              summary: "Group hung has never committed in partitions of orders that hold 906 records"
      - { alertname: HighwaterGroupNotCommitting, eval_time: 16m }

  - name: a queue's old record is reported through a change of leader, and a backlog that is worked off is not
    interval: 1m
    input_series:
      - series: highwater_queue_oldest_age_seconds{job="highwater",instance="a",queue="stuck",topic="jobs"}
        values: 0+60x18 stale
      - series: highwater_queue_oldest_age_seconds{job="highwater",instance="b",queue="stuck",topic="jobs"}
        values: _x19 1140+60x10
      - series: highwater_queue_oldest_age_seconds{job="highwater",instance="a",queue="busy",topic="jobs"}
        values: 0+60x18 0x10
    alert_rule_test:
      - { alertname: HighwaterQueueFallingBehind, eval_time: 20m }
      - alertname: HighwaterQueueFallingBehind
        eval_time: 22m
        exp_alerts:
          - exp_labels: { job: highwater, queue: stuck, topic: jobs, severity: warning }
            exp_annotations: { summary: "Queue stuck has a record of jobs that has been due for 22m 0s" }

  - name: new dead letters are reported, even those before a queue's first scrape, and old ones are not
    interval: 1m
    input_series:
      - series: highwater_queue_dead_lettered_total{job="highwater",instance="a",queue="again",topic="jobs"}
        values: 3x29 4x30
      - series: highwater_queue_dead_lettered_total{job="highwater",instance="a",queue="new",topic="jobs"}
        values: _x30 1x30
      - series: highwater_queue_dead_lettered_total{job="highwater",instance="a",queue="restarted",topic="jobs"}
        values: 3x29 0x30
      - series: highwater_queue_dead_lettered_total{job="highwater",instance="a",queue="unscraped",topic="jobs"}
        values: 3x14 stale _x5 3x40
    alert_rule_test:
      - { alertname: HighwaterQueueDeadLetters, eval_time: 29m }
      - alertname: HighwaterQueueDeadLetters
        eval_time: 32m
        exp_alerts:
          - exp_labels: { job: highwater, queue: again, topic: jobs, severity: warning }
            exp_annotations:
              { summary: "Queue again has dead-lettered records of jobs in the last 15 minutes" }
          - exp_labels: { job: highwater, queue: new, topic: jobs, severity: warning }
            exp_annotations: { summary: "Queue new has dead-lettered records of jobs in the last 15 minutes" }
      - { alertname: HighwaterQueueDeadLetters, eval_time: 50m }

  - name: a slip passes, and steady failures do not
    interval: 1m
    input_series:
      - series: highwater_failed_logins_total{job="highwater",instance="a"}
        values: 0 3x15 3+20x20
    alert_rule_test:
      - { alertname: HighwaterLoginsFailing, eval_time: 15m }
      - alertname: HighwaterLoginsFailing
        eval_time: 35m
        exp_alerts:
          - exp_labels: { job: highwater, severity: warning }
            exp_annotations: { summary: "Logins keep failing" }

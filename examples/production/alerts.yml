groups:
  - name: rootmesh
    rules:
      - alert: RootmeshDown
        expr: up{job="rootmesh"} == 0
        for: 2m
      # Too few workers, a handler that hangs, or a name that no process has.
      - alert: JobsWaitTooLong
        expr: max by (handler) (rootmesh_oldest_job_age_seconds) > 300 unless on (handler) rootmesh_paused == 1
        for: 5m
      # `rootmesh jobs failures` says why.
      - alert: JobsFail
        expr: >
          sum by (handler) (rate(rootmesh_jobs_total{outcome=~"failed|crashed|timed_out"}[10m]))
          / sum by (handler) (rate(rootmesh_jobs_total[10m])) > 0.05
        for: 10m
      - alert: HandlerLeftPaused
        expr: max by (handler) (rootmesh_paused) == 1
        for: 2h
      - alert: WorkersAreStuck
        expr: increase(rootmesh_abandoned_total[15m]) > 0
      # Another program keeps a read open. At `max_wal_bytes`, jobs are refused.
      - alert: StoreLogGrows
        expr: rootmesh_sqlite_wal_bytes > 256e6
        for: 5m
      - alert: ClusterCannotRunJobs
        expr: rootmesh_cluster_healthy == 0
        for: 1m

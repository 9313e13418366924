# Prometheus alert rules for the metrics of tarn serve. Add this file to rule_files.
groups:
  - name: tarn
    rules:
      - alert: TarnMemoryNearLimit
        expr: tarn_cgroup_headroom_bytes / tarn_cgroup_limit_bytes < 0.1
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.cgroup }} on {{ $labels.instance }} is near its memory limit."
          description: "{{ $value | humanizePercentage }} of it is left. tarn inspect shows where the rest is."

      - alert: TarnOomKill
        expr: increase(tarn_cgroup_oom_kills_total[10m]) > 0
        labels:
          severity: critical
        annotations:
          summary: The kernel killed a process of {{ $labels.cgroup }} on {{ $labels.instance }} for lack of memory.
          description: If it was recording, tarn report says what held the memory.

      # A leak raises the floor: the least memory in use in each period. So the floor must rise three
      # times in a row, which neither a single step nor a sawtooth does. And the last rise must be
      # nearly as large as the first, which it is not while a cache fills up. All four periods must
      # be whole.
      - alert: TarnMemoryGrowing
        expr: |
          min_over_time(tarn_memory_used_bytes[1h]) > 1.005 * min_over_time(tarn_memory_used_bytes[1h] offset 1h)
          and min_over_time(tarn_memory_used_bytes[1h] offset 1h) > 1.005 * min_over_time(tarn_memory_used_bytes[1h] offset 2h)
          and min_over_time(tarn_memory_used_bytes[1h] offset 2h) > 1.005 * min_over_time(tarn_memory_used_bytes[1h] offset 3h)
          and min_over_time(tarn_memory_used_bytes[1h]) - min_over_time(tarn_memory_used_bytes[1h] offset 1h)
            > (min_over_time(tarn_memory_used_bytes[1h] offset 2h) - min_over_time(tarn_memory_used_bytes[1h] offset 3h)) * 0.7
          and min_over_time(tarn_memory_used_bytes[1h]) - min_over_time(tarn_memory_used_bytes[1h] offset 1h) > 1048576
          and tarn_memory_used_bytes offset 4h
        for: 30m
        labels:
          severity: warning
          pace: hourly
        annotations:
          summary: Memory in {{ $labels.cgroup }} on {{ $labels.instance }} rises hourly, as in a leak.
          description: tarn inspect shows which kind of memory it is, and tarn record --pid names the line.

      # The same for a leak that takes weeks.
      - alert: TarnMemoryGrowing
        expr: |
          min_over_time(tarn_memory_used_bytes[1d]) > 1.01 * min_over_time(tarn_memory_used_bytes[1d] offset 1d)
          and min_over_time(tarn_memory_used_bytes[1d] offset 1d) > 1.01 * min_over_time(tarn_memory_used_bytes[1d] offset 2d)
          and min_over_time(tarn_memory_used_bytes[1d] offset 2d) > 1.01 * min_over_time(tarn_memory_used_bytes[1d] offset 3d)
          and min_over_time(tarn_memory_used_bytes[1d]) - min_over_time(tarn_memory_used_bytes[1d] offset 1d)
            > (min_over_time(tarn_memory_used_bytes[1d] offset 2d) - min_over_time(tarn_memory_used_bytes[1d] offset 3d)) * 0.7
          and min_over_time(tarn_memory_used_bytes[1d]) - min_over_time(tarn_memory_used_bytes[1d] offset 1d) > 1048576
          and tarn_memory_used_bytes offset 4d
        for: 12h
        labels:
          severity: info
          pace: daily
        annotations:
          summary: Memory in {{ $labels.cgroup }} on {{ $labels.instance }} rises daily, as in a leak.
          description: tarn inspect shows which kind of memory it is, and tarn record --pid names the line.

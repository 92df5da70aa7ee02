# Prometheus alert rules. An alert's `tool` label tells the playbook which tool to hold.
groups:
  - name: nightclerk
    rules:
      - alert: NightclerkModelParseFailures
        expr: >
          sum by (model) (rate(nightclerk_model_parse_failures_total[30m]))
          / sum by (model) (rate(nightclerk_model_calls_total[30m])) > 0.001
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Replies of {{ $labels.model }} do not fit their schema"
          description: "{{ $value | humanizePercentage }} of its calls in 30 minutes. The limit is 0.1%."

      # It takes five, so that one slow call on a quiet night holds nothing.
      - alert: NightclerkToolTimeouts
        expr: >
          sum by (tool) (increase(nightclerk_tool_attempts_total{outcome="timeout"}[10m]))
          / sum by (tool) (increase(nightclerk_tool_attempts_total[10m])) > 0.02
          and sum by (tool) (increase(nightclerk_tool_attempts_total{outcome="timeout"}[10m])) >= 5
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.tool }} is timing out"
          description: "{{ $value | humanizePercentage }} of its attempts in 10 minutes. The limit is 2%."

      - alert: NightclerkCheckpointFailures
        expr: >
          sum(rate(nightclerk_checkpoint_failures_total[10m]))
          / sum(rate(nightclerk_checkpoint_writes_total[10m])) > 0.0001
        labels: {severity: critical}
        annotations:
          summary: "Runs cannot always store their state"
          description: "{{ $value | humanizePercentage }} of tries in 10 minutes failed. The limit is 0.01%."

      - alert: NightclerkRollbacks
        expr: sum by (process) (increase(nightclerk_runs_total{status="rolled_back"}[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "Runs of {{ $labels.process }} were rolled back"
          description: "About {{ $value | printf \"%.0f\" }} in 15 minutes."

      - alert: NightclerkReviewsWaiting
        expr: max by (role) (nightclerk_review_oldest_seconds) > 4 * 3600
        labels: {severity: warning}
        annotations:
          summary: "A review for {{ $labels.role }} is left waiting"
          description: "The oldest has waited {{ $value | humanizeDuration }}."

      - alert: NightclerkDown
        expr: up{job=~"nightclerk.*"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped"

# Prometheus alert rules for the gateway. Scrape each gateway's admin port as the job "seckill":
#
#     rule_files: [alerts.yml]
#     scrape_configs:
#       - job_name: seckill
#         scrape_interval: 5s
#         static_configs: [{targets: ['127.0.0.1:8081']}]
#
# A sale is over in minutes, so the windows are short, and need a scrape every 15 seconds or less.
# Refusals such as sold_out are a sale's ordinary business, and alert nobody.
groups:
  - name: seckill
    interval: 15s
    rules:
      - alert: SeckillGatewayDown
        expr: up{job="seckill"} == 0
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: '{{ $labels.instance }} does not answer'

      # These two are the rows of seckill_health(), which also says what to do.
      - alert: SeckillUnhealthy
        expr: max by (problem, sale_id) (seckill_health_problems{severity="error"}) > 0
        labels: {severity: critical}
        annotations:
          summary: '{{ $labels.problem }}{{ with $labels.sale_id }} in sale {{ . }}{{ end }}: see the dashboard'

      - alert: SeckillSetUp
        expr: max by (problem, sale_id) (seckill_health_problems{severity="warning"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.problem }}{{ with $labels.sale_id }} in sale {{ . }}{{ end }}: see the dashboard'

      - alert: SeckillHealthUnknown
        expr: max by (job) (seckill_health_known) == 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: 'No gateway can read seckill_health(); one needs --admin-database'

      - alert: SeckillNoDatabase
        expr: seckill_gateway_database_connections == 0
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: '{{ $labels.instance }} cannot reach the database; its log says why'

      - alert: SeckillPurchasesFail
        expr: >
          sum by (instance, code) (increase(
            seckill_gateway_purchases_total{code=~"unknown|database_error|database_unavailable|read_only"}[1m])) > 0
        labels: {severity: critical}
        annotations:
          summary: 'Purchases at {{ $labels.instance }} end as {{ $labels.code }}'

      - alert: SeckillOverloaded
        expr: >
          sum by (instance) (rate(seckill_gateway_purchases_total{code=~"queue_full|timed_out"}[1m]))
          / sum by (instance) (rate(seckill_gateway_purchases_total[1m])) > 0.01
        for: 30s
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.instance }} turns buyers away: too many, or a transaction blocks a sale'

      - alert: SeckillPurchasesSlow
        expr: >
          histogram_quantile(0.99,
            sum by (instance, le) (rate(seckill_gateway_purchase_duration_seconds_bucket[1m]))) > 1
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: 'Over 1% of purchases at {{ $labels.instance }} take more than a second'

      - alert: SeckillConnectionsRefused
        expr: rate(seckill_gateway_connections_refused_total[1m]) > 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.instance }} keeps refusing connections at a limit'

      - alert: SeckillKeysStale
        expr: >
          increase(seckill_gateway_key_fetch_failures_total[15m]) > 0
          unless changes((seckill_gateway_key_fetches_total - seckill_gateway_key_fetch_failures_total)[15m:15s]) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot fetch the identity provider's keys, and trusts old ones"

      - alert: SeckillAccessLogDropped
        expr: increase(seckill_gateway_access_log_dropped_total[5m]) > 0
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.instance }} drops lines of its access log, which is too slow'

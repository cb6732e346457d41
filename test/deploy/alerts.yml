# Cases for `promtool test rules`, which monitoring.pl runs. Each alert has a gateway that must fire
# it and one that comes near.
rule_files: [../../deploy/monitoring/alerts.yml]
evaluation_interval: 15s

tests:
  - interval: 15s
    input_series:
      - {series: 'up{job="seckill", instance="dead"}', values: '1 0x8'}
      - {series: 'up{job="seckill", instance="restarted"}', values: '1 1 1 0 0 1x4'}
      - {series: 'up{job="other", instance="other"}', values: '0x9'}
      - {series: 'seckill_gateway_database_connections{instance="cut"}', values: '4 0x8'}
      - {series: 'seckill_gateway_database_connections{instance="failed-over"}', values: '4 4 4 0 0 4x4'}
    alert_rule_test:
      - eval_time: 1m
        alertname: SeckillGatewayDown
        exp_alerts:
          - exp_labels: {severity: critical, job: seckill, instance: dead}
            exp_annotations: {summary: dead does not answer}
      - eval_time: 1m
        alertname: SeckillNoDatabase
        exp_alerts:
          - exp_labels: {severity: critical, instance: cut}
            exp_annotations: {summary: cut cannot reach the database; its log says why}

  - interval: 15s
    input_series:
      - {series: 'seckill_gateway_purchases_total{instance="rush", code="sold_out"}', values: '0+100000x12'}
      - {series: 'seckill_gateway_purchases_total{instance="rush", code="queue_full"}', values: '0+500x12'}
      - {series: 'seckill_gateway_purchases_total{instance="rush", code="unknown"}', values: '3x12'}
      - {series: 'seckill_gateway_purchases_total{instance="stuck", code="ok"}', values: '0+900x12'}
      - {series: 'seckill_gateway_purchases_total{instance="stuck", code="timed_out"}', values: '0+100x12'}
      - {series: 'seckill_gateway_purchases_total{instance="stuck", code="unknown"}', values: '0 0 0 1x9'}
      - {series: 'seckill_gateway_purchases_total{instance="idle", code="timed_out"}', values: '0x12'}
    alert_rule_test:
      - eval_time: 1m
        alertname: SeckillPurchasesFail
        exp_alerts:
          - exp_labels: {severity: critical, instance: stuck, code: unknown}
            exp_annotations: {summary: Purchases at stuck end as unknown}
      - {eval_time: 3m, alertname: SeckillPurchasesFail, exp_alerts: []}
      - eval_time: 2m
        alertname: SeckillOverloaded
        exp_alerts:
          - exp_labels: {severity: warning, instance: stuck}
            exp_annotations: {summary: 'stuck turns buyers away: too many, or a transaction blocks a sale'}

  - interval: 15s
    input_series:
      - {series: 'seckill_gateway_purchase_duration_seconds_bucket{instance="slow", le="1"}', values: '0+980x12'}
      - {series: 'seckill_gateway_purchase_duration_seconds_bucket{instance="slow", le="2.5"}', values: '0+1000x12'}
      - {series: 'seckill_gateway_purchase_duration_seconds_bucket{instance="slow", le="+Inf"}', values: '0+1000x12'}
      - {series: 'seckill_gateway_purchase_duration_seconds_bucket{instance="fine", le="1"}', values: '0+995x12'}
      - {series: 'seckill_gateway_purchase_duration_seconds_bucket{instance="fine", le="+Inf"}', values: '0+1000x12'}
      - {series: 'seckill_gateway_connections_refused_total{instance="full"}', values: '0+10x12'}
      - {series: 'seckill_gateway_connections_refused_total{instance="burst"}', values: '0x9 500x3'}
      - {series: 'seckill_gateway_access_log_dropped_total{instance="slow"}', values: '0 7x11'}
      - {series: 'seckill_gateway_access_log_dropped_total{instance="fine"}', values: '7x12'}
    alert_rule_test:
      - eval_time: 3m
        alertname: SeckillPurchasesSlow
        exp_alerts:
          - exp_labels: {severity: warning, instance: slow}
            exp_annotations: {summary: Over 1% of purchases at slow take more than a second}
      - eval_time: 3m
        alertname: SeckillConnectionsRefused
        exp_alerts:
          - exp_labels: {severity: warning, instance: full}
            exp_annotations: {summary: full keeps refusing connections at a limit}
      - eval_time: 3m
        alertname: SeckillAccessLogDropped
        exp_alerts:
          - exp_labels: {severity: warning, instance: slow}
            exp_annotations: {summary: 'slow drops lines of its access log, which is too slow'}

  - interval: 1m
    input_series:
      - {series: 'seckill_gateway_key_fetches_total{instance="stale"}', values: '1+1x20'}
      - {series: 'seckill_gateway_key_fetch_failures_total{instance="stale"}', values: '0+1x20'}
      - {series: 'seckill_gateway_key_fetches_total{instance="recovered"}', values: '1+1x14 16x5'}
      - {series: 'seckill_gateway_key_fetch_failures_total{instance="recovered"}', values: '0+1x14 14x5'}
    alert_rule_test:
      - eval_time: 16m
        alertname: SeckillKeysStale
        exp_alerts:
          - exp_labels: {severity: warning, instance: stale}
            exp_annotations: {summary: "stale cannot fetch the identity provider's keys, and trusts old ones"}

  - interval: 15s
    input_series:
      - {series: 'seckill_gateway_purchases_total{instance="standby", code="read_only"}', values: '0+50x24'}
      - {series: 'seckill_health_problems{instance="a", severity="error", problem="draw_overdue", sale_id="7"}', values: '1x4 stale'}
      - {series: 'seckill_health_problems{instance="b", severity="error", problem="draw_overdue", sale_id="7"}', values: '1x4 stale'}
      - {series: 'seckill_health_problems{instance="a", severity="warning", problem="no_standby"}', values: '1x24'}
      - {series: 'seckill_health_known{job="blind", instance="a"}', values: '0x24'}
      - {series: 'seckill_health_known{job="seckill", instance="a"}', values: '0x24'}
      - {series: 'seckill_health_known{job="seckill", instance="b"}', values: '1x24'}
    alert_rule_test:
      - eval_time: 1m
        alertname: SeckillPurchasesFail
        exp_alerts:
          - exp_labels: {severity: critical, instance: standby, code: read_only}
            exp_annotations: {summary: Purchases at standby end as read_only}
      - eval_time: 1m
        alertname: SeckillUnhealthy
        exp_alerts:
          - exp_labels: {severity: critical, problem: draw_overdue, sale_id: '7'}
            exp_annotations: {summary: 'draw_overdue in sale 7: see the dashboard'}
      - {eval_time: 90s, alertname: SeckillUnhealthy, exp_alerts: []}
      - eval_time: 6m
        alertname: SeckillSetUp
        exp_alerts:
          - exp_labels: {severity: warning, problem: no_standby}
            exp_annotations: {summary: 'no_standby: see the dashboard'}
      - eval_time: 2m
        alertname: SeckillHealthUnknown
        exp_alerts:
          - exp_labels: {severity: warning, job: blind}
            exp_annotations: {summary: No gateway can read seckill_health(); one needs --admin-database}

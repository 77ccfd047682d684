# Run with: promtool test rules deploy/prometheus/alerts_test.yml
# Time starts at 0, and a day is 86,400 s.
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: each certificate warns in the last tenth of its own life, or its last 30 days
    interval: 1m
    input_series:
      # One hour, of which 6 minutes are left at minute 54.
      - {series: 'a2a_node_certificate_start_timestamp_seconds{instance="a", certificate="credential"}', values: 0x60}
      - {series: 'a2a_node_certificate_expiry_timestamp_seconds{instance="a", certificate="credential"}', values: 3600x60}
      # Five years, of which 30 days are left at minute 10.
      - {series: 'a2a_node_certificate_start_timestamp_seconds{instance="a", certificate="intermediate-1"}', values: -155087400x60}
      - {series: 'a2a_node_certificate_expiry_timestamp_seconds{instance="a", certificate="intermediate-1"}', values: 2592600x60}
      # A hundred years, of which one is left.
      - {series: 'a2a_node_certificate_start_timestamp_seconds{instance="a", certificate="root"}', values: -3122064000x60}
      - {series: 'a2a_node_certificate_expiry_timestamp_seconds{instance="a", certificate="root"}', values: 31536000x60}
    promql_expr_test:
      - expr: ALERTS
        eval_time: 9m
        exp_samples: []
      - expr: count by (alertname, certificate) (ALERTS{alertstate="firing"})
        eval_time: 53m
        exp_samples:
          - {labels: '{alertname="A2ANodeCredentialExpiring", certificate="intermediate-1"}', value: 1}
      - expr: count by (certificate) (ALERTS{alertstate="firing"})
        eval_time: 55m
        exp_samples:
          - {labels: '{certificate="credential"}', value: 1}
          - {labels: '{certificate="intermediate-1"}', value: 1}

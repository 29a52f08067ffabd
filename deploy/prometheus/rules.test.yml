rule_files: [rules.yml]
evaluation_interval: 1m

tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="moodwire", instance="a"}', values: 1x9 0x20}
      - {series: 'moodwire_consumer_lag_records{topic="moodwire.tweets", instance="a"}', values: 100x9 40000x20}
      - {series: 'moodwire_consumer_lag_records{topic="moodwire.tweets", instance="b"}', values: 100x9 40000x20}
      - {series: 'moodwire_consumer_lag_records{topic="moodwire.features"}', values: 3x30}
      - {series: 'moodwire_request_seconds_bucket{route="POST /v1/sentiment", le="0.1"}', values: 0+100x9 900x20}
      - {series: 'moodwire_request_seconds_bucket{route="POST /v1/sentiment", le="1.0"}', values: 0+100x30}
      - {series: 'moodwire_request_seconds_bucket{route="POST /v1/sentiment", le="+Inf"}', values: 0+100x30}
      - {series: moodwire_dead_letters_total, values: 0x9 0+5x20}
      - {series: moodwire_head_held_back, values: 0x9 1x20}
      - {series: 'moodwire_watch_posts_total{term="Turning", label="negative"}', values: 0+5x18 90+60x12}
      - {series: 'moodwire_watch_posts_total{term="Turning", label="positive"}', values: 0+20x30}
      - {series: 'moodwire_watch_posts_total{term="AlwaysHated", label="negative"}', values: 0+60x30}
      - {series: 'moodwire_watch_posts_total{term="AlwaysHated", label="positive"}', values: 0+20x30}
      - {series: 'moodwire_watch_posts_total{term="Obscure", label="negative"}', values: 0x18 0+3x12}
      - {series: 'moodwire_watch_posts_total{term="Obscure", label="positive"}', values: 0+1x30}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 9m, exp_samples: []}
      - expr: count by (alertname, term, topic) (ALERTS{alertstate="firing"})
        eval_time: 25m
        exp_samples:
          - {labels: '{alertname="MoodwireReplicaDown"}', value: 1}
          - {labels: '{alertname="MoodwireLagging", topic="moodwire.tweets"}', value: 1}
          - {labels: '{alertname="MoodwireSlowAnswers"}', value: 1}
          - {labels: '{alertname="MoodwireDeadLetters"}', value: 1}
          - {labels: '{alertname="MoodwireHeadHeldBack"}', value: 1}
          - {labels: '{alertname="MoodwireNegativeTurn", term="Turning"}', value: 1}

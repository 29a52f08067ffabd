groups:
  - name: moodwire
    rules:
      - alert: MoodwireReplicaDown
        expr: up{job="moodwire"} == 0
        for: 1m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.instance }} does not answer"}

      - alert: MoodwireLagging
        # A record of the features topic holds a whole batch, so few of them are already a lot.
        expr: >
          sum by (topic) (moodwire_consumer_lag_records{topic!~".*features"}) > 50000
          or sum by (topic) (moodwire_consumer_lag_records{topic=~".*features"}) > 500
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "Records are piling up in {{ $labels.topic }}"}

      - alert: MoodwireSlowAnswers
        expr: >
          histogram_quantile(0.99, sum by (le, route) (rate(moodwire_request_seconds_bucket{route=~".* /v1/sentiment"}[5m])))
          > 0.25
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "One in a hundred of {{ $labels.route }} takes over 250 ms"}

      - alert: MoodwireDeadLetters
        expr: sum(increase(moodwire_dead_letters_total[10m])) > 10
        labels: {severity: warning}
        annotations: {summary: "Records are being refused; the reasons are in the dead-letter topic's headers"}

      - alert: MoodwireHeadHeldBack
        expr: max(moodwire_head_held_back) == 1
        for: 2m
        labels: {severity: warning}
        annotations: {summary: "The latest labels would harm the head, and are not being served"}

      - record: term:moodwire_negative_share:5m
        expr: >
          sum by (term) (rate(moodwire_watch_posts_total{label="negative"}[5m]))
          / sum by (term) (rate(moodwire_watch_posts_total[5m]))

      - alert: MoodwireNegativeTurn
        expr: >
          term:moodwire_negative_share:5m
          - sum by (term) (rate(moodwire_watch_posts_total{label="negative"}[6h] offset 10m))
          / sum by (term) (rate(moodwire_watch_posts_total[6h] offset 10m)) > 0.25
          and sum by (term) (increase(moodwire_watch_posts_total[5m])) >= 50
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "The mood about {{ $labels.term }} has turned negative"}

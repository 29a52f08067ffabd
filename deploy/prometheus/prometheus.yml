global:
  scrape_interval: 5s
  evaluation_interval: 15s

rule_files: [rules.yml]

scrape_configs:
  - job_name: moodwire
    authorization:
      credentials_file: /run/secrets/read_key
    # Compose's DNS gives one address for each replica of a service.
    dns_sd_configs:
      - names: [featurizer, scorer, gateway]
        type: A
        port: 8000
        refresh_interval: 10s
    relabel_configs:
      - source_labels: [__meta_dns_name]
        target_label: service

# For the Compose file, which names its server "vernier".
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: vernier
    static_configs:
      - targets: ["vernier:7451"]

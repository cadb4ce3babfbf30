extends: notebooks
api_targets: [restricted-vip, private-vip, psc-vpc-sc, psc-all-apis]
dns:
  features: [colab, workbench, dataproc]
  projects: [net-host]
  ttl: 60
clients:
  - network: net-host/prod
    region: us-central1
    subnet: workloads
    tags: [ml]
    secure_tags: [tagValues/281]
    service_account: app@app-prod.iam.gserviceaccount.com
    endpoints: [projects/ml-serving/locations/us-central1/endpoints/4242]
  - {network: net-host/prod, region: us-central1, on_premises: true}
psc:
  approved_projects: [app-*]
  links:
    projects/app-prod/regions/us-central1/forwardingRules/fraud: projects/ml-serving/locations/us-central1/endpoints/4242
vertex:
  public_endpoints: [ml-demo/*]
  machine_types: [g2-standard-*]
  accelerators: [NVIDIA_L4]
  images: [us-docker.pkg.dev/vertex-ai/*]
run:
  services:
    - name: llm-gateway
      labels: {role: llm-proxy}
      role: proxy
      endpoints: []
      max_concurrency: 40
      tokens_per_second: 2500
      p95_tokens: 600
      queue_seconds: 2
      longest_generation_seconds: 600
      min_instances: 1
      upstream_concurrency: 500
      upstream_requests_per_minute: 1200
      request_seconds: 20
      background_work: true
      token_metric: custom.googleapis.com/llm/tokens
checks:
  dns.ttl: {enabled: true, severity: high}
waivers:
  - check: dns.ttl
    resource: net-host/*
    owner: security@example.com
    reason: The records never change
    expires: 2999-12-31

# Also requires short-lived DNS answers, closed internet egress and customer-managed keys.
extends: notebooks
dns:
  ttl: 300
checks:
  dns.ttl: {enabled: true}
  firewall.default-deny: {enabled: true}
  vertex.cmek: {enabled: true}

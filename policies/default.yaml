# The Vertex AI API hosts must lead to an address that serves only APIs a perimeter can protect.
api_targets: [restricted-vip, psc-vpc-sc]

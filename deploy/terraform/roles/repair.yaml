title: privatepath repair
description: Recreate Private Service Connect rules and write private DNS. Needs the audit role as well.
stage: GA
includedPermissions:
- compute.addresses.createInternal
- compute.addresses.get
- compute.addresses.use
- compute.addresses.useInternal
- compute.forwardingRules.create
- compute.forwardingRules.delete
- compute.forwardingRules.get
- compute.forwardingRules.pscCreate
- compute.forwardingRules.pscDelete
- compute.forwardingRules.pscSetLabels
- compute.forwardingRules.setLabels
- compute.networks.use
- compute.regionOperations.get
- compute.subnetworks.use
- dns.changes.create
- dns.changes.get
- dns.managedZones.create
- dns.managedZones.get
- dns.managedZones.update
- dns.networks.bindPrivateDNSZone
- dns.resourceRecordSets.create
- dns.resourceRecordSets.delete
- dns.resourceRecordSets.update
- servicedirectory.namespaces.create
- servicedirectory.namespaces.delete
- servicedirectory.services.create
- servicedirectory.services.delete

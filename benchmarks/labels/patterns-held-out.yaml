# Five further types. These and their sentences were written after the entailment model's cut had been chosen.
entities: [Person, Organization, Location]
relations:
  SPONSORS: {source: Organization, target: [Organization, Person], pattern: "{source} sponsors {target}"}
  EXPORTS_TO: {source: Organization, target: Location, pattern: "{source} exports to {target}"}
  AUDITED: {source: Organization, target: Organization, pattern: "{source} audited {target}"}
  DEFEATED: {source: Person, target: Person, pattern: "{source} defeated {target}"}
  TREATED: {source: Person, target: Person, pattern: "{source} treated {target} as a patient"}

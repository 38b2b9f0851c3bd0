# Five relation types that the reader was never trained on.
entities: [Person, Organization, Location]
relations:
  SUPPLIES: {source: Organization, target: Organization, pattern: "{source} supplies {target}"}
  SUED: {source: [Organization, Person], target: [Organization, Person], pattern: "{source} sued {target}"}
  INVESTED_IN: {source: [Organization, Person], target: Organization, pattern: "{source} invested in {target}"}
  VISITED: {source: Person, target: Location, pattern: "{source} visited {target}"}
  MENTORED: {source: Person, target: Person, pattern: "{source} mentored {target}"}

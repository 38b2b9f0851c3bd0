# The built-in types. A chat model may add its own.
open: true
entities:
  Person: a person or character
  Organization: a company, institution, team or other body
  Location: a country, town, region, building or natural feature
  Date: a calendar date or year
  Amount: a sum of money or a quantity
  Thing: a named work, product, award or event
  Agreement: a contract or licence
  DefinedTerm: a term that a contract defines
  Component: a piece of software or equipment, or a standard
  Theme: an idea that a story explores
relations:
  BORN_IN: {source: Person, target: Location, pattern: "{source} was born in {target}"}
  BORN_ON: {source: Person, target: Date, pattern: "{source} was born on {target}"}
  DIED_IN: {source: Person, target: Location, pattern: "{source} died in {target}"}
  DIED_ON: {source: Person, target: Date, pattern: "{source} died on {target}"}
  LIVES_IN: {source: Person, target: Location, pattern: "{source} lives or lived in {target}"}
  CITIZEN_OF: {source: Person, target: Location, pattern: "{source} is a citizen of the country {target}"}
  SPOUSE_OF: {source: Person, target: Person, symmetric: true, pattern: "{source} is married to {target}"}
  SIBLING_OF: {source: Person, target: Person, symmetric: true, pattern: "{source} and {target} are siblings"}
  CHILD_OF: {source: Person, target: Person, pattern: "{source} is the child of {target}"}
  EDUCATED_AT: {source: Person, target: Organization, pattern: "{source} was a student at {target}"}
  WORKS_FOR: {source: Person, target: Organization, pattern: "{source} works or worked for {target}"}
  MEMBER_OF_PARTY: {source: Person, target: Organization, pattern: "{source} belongs to the political party {target}"}
  RECEIVED_AWARD: {source: [Person, Organization, Thing], target: Thing, pattern: "{source} won the award {target}"}
  LED_BY: {source: [Organization, Location], target: Person, pattern: "{target} is the head of {source}"}
  FOUNDED_BY: {source: Organization, target: [Person, Organization], pattern: "{source} was founded by {target}"}
  FOUNDED_ON: {source: [Organization, Location], target: Date, pattern: "{source} was founded in {target}"}
  HEADQUARTERED_IN: {source: Organization, target: Location, pattern: "{source} is based in {target}"}
  OWNED_BY:
    source: [Organization, Location, Thing, Component]
    target: [Organization, Person]
    pattern: "{source} is owned by {target}"
  LOCATED_IN: {source: [Location, Organization], target: Location, pattern: "{source} is located in {target}"}
  CREATED_BY: {source: [Thing, Component], target: [Person, Organization], pattern: "{source} was created by {target}"}
  PUBLISHED_ON: {source: [Thing, Component], target: Date, pattern: "{source} was released in {target}"}
  PARTY_TO: {source: [Organization, Person], target: Agreement}
  DEFINES: {source: Agreement, target: DefinedTerm}
  DATED: {source: Agreement, target: Date}
  EFFECTIVE_ON: {source: Agreement, target: Date}
  GOVERNED_BY: {source: Agreement, target: Location, description: whose law applies}
  DEPENDS_ON: {source: Component, target: Component}
  REPLACES: {source: Component, target: Component}
  IMPLEMENTS: {source: Component, target: Component}

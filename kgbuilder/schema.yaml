# The built-in types. A chat model may add its own.
open: true
entities:
  Person: a person or character
  Organization: a company, institution, team or other body
  Location: a country, town, region, building or natural feature
  Date: a calendar date or year
  Amount: a sum of money or a quantity
  Work: a book, film, song or other work
  Product: a product or service
  Award: a prize or honour
  Thing: any other named thing, such as an event
  Agreement: a contract or licence
  DefinedTerm: a term that a contract defines
  Component: a piece of software or equipment
  Standard: a standard, protocol or format
  Theme: an idea that a story explores
relations:
  BORN_IN: {source: Person, target: Location}
  BORN_ON: {source: Person, target: Date}
  DIED_IN: {source: Person, target: Location}
  DIED_ON: {source: Person, target: Date}
  LIVES_IN: {source: Person, target: Location}
  CITIZEN_OF: {source: Person, target: Location}
  SPOUSE_OF: {source: Person, target: Person, symmetric: true}
  SIBLING_OF: {source: Person, target: Person, symmetric: true}
  CHILD_OF: {source: Person, target: Person}
  MENTIONED_WITH: {source: Person, target: Person, symmetric: true, description: characters named close together}
  EDUCATED_AT: {source: Person, target: [Organization, Location]}
  WORKS_FOR: {source: Person, target: Organization}
  MEMBER_OF_PARTY: {source: Person, target: Organization}
  RECEIVED_AWARD: {target: [Award, Thing]}
  LED_BY: {source: [Organization, Location], target: Person}
  FOUNDED_BY: {source: Organization, target: [Person, Organization]}
  FOUNDED_ON: {source: [Organization, Location], target: Date}
  HEADQUARTERED_IN: {source: Organization, target: Location}
  OWNED_BY: {source: [Organization, Location, Product, Component, Thing], target: [Organization, Person]}
  LOCATED_IN: {source: [Location, Organization], target: Location}
  CREATED_BY: {source: &made [Work, Product, Component, Standard, Thing], target: [Person, Organization]}
  PUBLISHED_ON: {source: *made, target: Date}
  PARTY_TO: {source: [Organization, Person, DefinedTerm], target: Agreement}
  DEFINES: {source: Agreement, target: DefinedTerm}
  DATED: {source: Agreement, target: Date}
  EFFECTIVE_ON: {source: Agreement, target: Date}
  GOVERNED_BY: {source: Agreement, target: Location, description: whose law applies}
  DEPENDS_ON: {source: &technical [Component, Standard, Product], target: *technical}
  REPLACES: {source: *technical, target: *technical}
  IMPLEMENTS: {source: *technical, target: Standard}

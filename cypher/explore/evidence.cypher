// The quotes behind the facts between $name and $other.
MATCH (:Entity {kg_project: $project, name: $name})-[fact]-(:Entity {name: $other})
UNWIND range(0, size(fact.quotes) - 1) AS n
RETURN type(fact) AS fact, fact.quotes[n] AS quote, fact.sources[n] AS document

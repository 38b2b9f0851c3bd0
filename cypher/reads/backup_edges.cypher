MATCH (source:{{label}} {kg_project: $project}) WHERE source.id IS NOT NULL
MATCH (source)-[edge]->(target)
WITH source, edge, target, [label IN labels(target) WHERE label IN $keyed][0] AS label
WHERE target.kg_project = $project AND label IS NOT NULL
RETURN type(edge) AS edge, source.id AS source, [label, target.id] AS target, properties(edge) AS properties

// How many facts of each type join which types of entity.
MATCH (source:Entity {kg_project: $project})-[fact]->(target:Entity)
RETURN source.type AS source, type(fact) AS fact, target.type AS target, count(*) AS facts ORDER BY facts DESC, fact

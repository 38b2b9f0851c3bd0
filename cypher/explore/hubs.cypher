// The entities that have the most neighbours.
MATCH (entity:Entity {kg_project: $project})--(neighbour:Entity)
RETURN entity.name AS name, entity.type AS type, count(DISTINCT neighbour) AS neighbours
ORDER BY neighbours DESC, name LIMIT 25

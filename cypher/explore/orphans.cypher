// The entities that have no fact.
MATCH (entity:Entity {kg_project: $project}) WHERE NOT EXISTS { (entity)--(:Entity) }
RETURN entity.name AS name, entity.type AS type, COUNT { (entity)<-[:MENTIONS]-() } AS chunks
ORDER BY chunks DESC, name LIMIT 100

// The facts about the entity $name.
MATCH path = (entity:Entity {kg_project: $project})-[]-(:Entity) WHERE entity.name = $name OR $name IN entity.aliases
RETURN path LIMIT 100

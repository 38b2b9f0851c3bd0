MATCH (entity:Entity {kg_project: $project}) WHERE entity.id IS NOT NULL
RETURN entity {.id, .name, .type, .aliases, .description, .date, .properties} AS item

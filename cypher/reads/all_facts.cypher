MATCH (source:Entity {kg_project: $project}) WHERE source.id IS NOT NULL
MATCH (source)-[fact {kg_project: $project}]->(target:Entity)
RETURN fact {.confidence, .statements, .quotes, .sources, .valid_from, .valid_to, .ended, .description, .properties,
             type: type(fact), source: source.id, target: target.id} AS item

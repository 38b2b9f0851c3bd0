UNWIND $rows AS row
MATCH (variant:KgVariant {kg_project: $project, id: row.variant})
CALL (variant) { MATCH (variant)-[previous:KG_OF]->() DELETE previous }
MERGE (entity:Entity {kg_project: $project, id: row.entity})
CREATE (variant)-[:KG_OF]->(entity)

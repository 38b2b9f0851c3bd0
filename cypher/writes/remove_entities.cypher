UNWIND $ids AS id
MATCH (entity:Entity {kg_project: $project, id: id})
DETACH DELETE entity

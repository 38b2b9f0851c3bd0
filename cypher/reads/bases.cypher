UNWIND $ids AS id
MATCH (entity:Entity {kg_project: $project, id: id})
RETURN id, entity.kg_basis AS basis

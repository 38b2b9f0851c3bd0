UNWIND $ids AS id
MATCH (:Document {kg_project: $project, id: id})-[named:KG_NAMES]->()-[:KG_OF]->(entity)
RETURN id, named.local_id AS local_id, entity.id AS entity

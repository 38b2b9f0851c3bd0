UNWIND $ids AS id
MATCH (:Entity {kg_project: $project, id: id})<-[:KG_OF]-(variant)
RETURN variant.id AS id

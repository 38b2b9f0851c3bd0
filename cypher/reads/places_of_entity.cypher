MATCH (:Entity {kg_project: $project, id: $id})<-[:KG_OF]-()<-[named:KG_NAMES]-(document)
RETURN document.id AS document, collect(named.local_id) AS local_ids

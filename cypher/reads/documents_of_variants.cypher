UNWIND $ids AS id
MATCH (:KgVariant {kg_project: $project, id: id})<-[:KG_NAMES]-(document)
RETURN DISTINCT document.id AS id

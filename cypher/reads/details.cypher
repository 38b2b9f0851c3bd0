UNWIND $ids AS id
MATCH (:KgVariant {kg_project: $project, id: id})<-[named:KG_NAMES]-(document)
WHERE named.description IS NOT NULL OR named.properties IS NOT NULL
RETURN id AS variant, document.id AS document, named.start AS position,
       named.description AS description, named.properties AS properties

MATCH (document:Document {kg_project: $project}) WHERE document.id > $after
WITH document ORDER BY document.kg_project, document.id LIMIT $limit
RETURN document.text AS text, document.record AS record,
       [(document)-[named:KG_NAMES]->()-[:KG_OF]->(entity) | [named.local_id, entity.id]] AS entity_ids

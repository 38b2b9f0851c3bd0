UNWIND $ids AS id
MATCH (one)-[states:KG_STATES {kg_project: $project, document: id}]->(other)
RETURN [(one)-[:KG_OF]->(entity) | entity.id][0] AS source, states.type AS type,
       [(other)-[:KG_OF]->(entity) | entity.id][0] AS target, count(*) AS statements

UNWIND $rows AS row
UNWIND row.documents AS id
MATCH (one)-[states:KG_STATES {kg_project: $project, document: id}]->(other) WHERE states.type = row.type
WITH row, states, [(one)-[:KG_OF]->(entity) | entity.id] + [(other)-[:KG_OF]->(entity) | entity.id] AS ends
WHERE ends IN [[row.first, row.second], [row.second, row.first]]
RETURN row.first AS first, row.type AS type, row.second AS second,
       collect(states {.*, forward: ends[0] = row.first}) AS statements

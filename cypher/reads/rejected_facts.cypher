UNWIND $ids AS id
MATCH (one)-[states:KG_STATES {kg_project: $project, document: id}]->(other) WHERE states.rejected
MATCH (one)-[:KG_OF]->(source), (other)-[:KG_OF]->(target)
RETURN DISTINCT source.id AS source, states.type AS type, target.id AS target, states.symmetric AS symmetric

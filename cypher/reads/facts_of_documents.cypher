UNWIND $ids AS id
MATCH (source)-[states:KG_STATES {kg_project: $project, document: id}]->(target)
RETURN DISTINCT [(source)-[:KG_OF]->(entity) | entity.id][0] AS first, states.type AS type,
                [(target)-[:KG_OF]->(entity) | entity.id][0] AS second

UNWIND $rows AS row
MATCH (first:KgVariant {kg_project: $project, id: row.first})
MATCH (second:KgVariant {kg_project: $project, id: row.second})
CREATE (first)-[:KG_SAME_AS {score: row.score, reason: row.reason}]->(second)

UNWIND $rows AS ends
MATCH (first:KgVariant {kg_project: $project, id: ends[0]})
MATCH (second:KgVariant {kg_project: $project, id: ends[1]})
CREATE (first)-[:KG_LINK]->(second)

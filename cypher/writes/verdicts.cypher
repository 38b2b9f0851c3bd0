UNWIND $rows AS row
MATCH (first:KgVariant {kg_project: $project, id: row.ends[0]})
MATCH (second:KgVariant {kg_project: $project, id: row.ends[1]})
CALL (first, second, row) { MATCH (first)-[link:KG_LINK]->(second) SET link = row.verdict }

UNWIND $keys AS key
MATCH (node:KgKey {kg_project: $project, id: key})
CALL (node) { MATCH (node)<-[:KG_HAS_KEY]-(variant) RETURN variant LIMIT $limit }
RETURN key, variant.profile AS profile

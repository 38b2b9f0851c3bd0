UNWIND $ids AS id
MATCH (document:Document {kg_project: $project, id: id})
RETURN id, [(document)-[:KG_NAMES]->(variant) | variant.id] AS variants

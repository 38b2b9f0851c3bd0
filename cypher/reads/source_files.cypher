MATCH (document:Document {kg_project: $project}) WHERE document.id IS NOT NULL AND document.file STARTS WITH $prefix
RETURN DISTINCT document.file AS file

MATCH (document:Document {kg_project: $project}) WHERE document.id IS NOT NULL AND document.file STARTS WITH $prefix
RETURN document.file AS file, collect(document.content_hash) AS hashes

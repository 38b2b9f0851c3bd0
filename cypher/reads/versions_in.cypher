MATCH (document:Document {kg_project: $project}) WHERE document.file STARTS WITH $prefix
RETURN document.id AS id, document.file AS file,
       document.content_hash AS content_hash, document.fingerprint AS fingerprint, document.record_hash AS record_hash

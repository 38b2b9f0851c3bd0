UNWIND $ids AS id
MATCH (document:Document {kg_project: $project, id: id})
RETURN id, document.file AS file,
       document.content_hash AS content_hash, document.fingerprint AS fingerprint, document.record_hash AS record_hash

// Records that were made elsewhere have none, and so are never stale.
MATCH (document:Document {kg_project: $project}) WHERE document.id IS NOT NULL AND document.fingerprint <> '{}'
WITH document.fingerprint AS fingerprint, document.id AS id ORDER BY id
RETURN fingerprint, count(*) AS documents, collect(id)[..$examples] AS examples ORDER BY documents DESC, fingerprint

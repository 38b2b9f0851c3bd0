MERGE (run:KgRun {kg_project: $project, id: $id}) SET run += $values
WITH run
MATCH (old:KgRun {kg_project: $project}) WHERE old.id IS NOT NULL
WITH old ORDER BY old.started DESC SKIP $kept
DELETE old

MERGE (source:KgSource {kg_project: $project, id: $name})
ON CREATE SET source.folder = $folder
SET source.folder = CASE source.folder WHEN $previous THEN $folder ELSE source.folder END
RETURN source.folder AS folder

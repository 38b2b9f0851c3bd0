MATCH (source:KgSource {kg_project: $project}) WHERE source.id IS NOT NULL
RETURN source.id AS name, source.folder AS folder

MATCH (failure:KgFailure {kg_project: $project}) WHERE failure.id IS NOT NULL
RETURN failure.id AS document, failure.message AS message, failure.file AS file ORDER BY document

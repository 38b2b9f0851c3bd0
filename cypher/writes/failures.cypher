UNWIND $rows AS row
MERGE (failure:KgFailure {kg_project: $project, id: row.document})
SET failure.message = row.message, failure.file = row.file

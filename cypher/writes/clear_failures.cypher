UNWIND $ids AS id
MATCH (failure:KgFailure {kg_project: $project, id: id})
DELETE failure

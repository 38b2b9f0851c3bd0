UNWIND $ids AS id
MATCH (:KgVariant {kg_project: $project, id: id})
RETURN id

UNWIND $ids AS id
MATCH (document:Document {kg_project: $project, id: id})
DETACH DELETE document

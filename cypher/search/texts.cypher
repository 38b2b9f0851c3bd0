UNWIND $ids AS id
MATCH (document:Document {kg_project: $project, id: id})
RETURN document.text AS text

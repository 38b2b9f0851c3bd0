UNWIND $names AS name
CALL (name) {
  MATCH (document:Document {kg_project: $project, id: name}) RETURN document
  UNION
  MATCH (document:Document {kg_project: $project, file: name}) RETURN document
}
RETURN name, collect(document.id) AS ids

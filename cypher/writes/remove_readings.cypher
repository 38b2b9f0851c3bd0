UNWIND $ids AS id
MATCH (document:Document {kg_project: $project, id: id})
CALL (id) { MATCH ()-[states:KG_STATES {kg_project: $project, document: id}]->() DELETE states }
CALL (document) { MATCH (document)-[named:KG_NAMES]->() DELETE named }

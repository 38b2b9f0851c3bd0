// Writing takes a lock that lasts as long as the transaction, and so dies with its holder.
MATCH (project:KgProject {kg_project: $project})
SET project.locked = true
REMOVE project.locked
RETURN project.embedding_model AS embedding_model, project.unfinished AS unfinished

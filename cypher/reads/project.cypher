MATCH (project:KgProject {kg_project: $project})
RETURN project.embedding_model AS embedding_model, project.unfinished AS unfinished

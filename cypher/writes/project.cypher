MERGE (project:KgProject {kg_project: $project})
ON CREATE SET project.embedding_model = $embedding_model

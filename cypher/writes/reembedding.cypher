// This waits for the writer's lock, so no vector of the old model is written afterwards.
MERGE (project:KgProject {kg_project: $project})
SET project.embedding_model = $embedding_model, project.reembedding = $unfinished

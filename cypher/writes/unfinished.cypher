// This waits for the writer's lock, so nothing of the old kind is written afterwards.
MERGE (project:KgProject {kg_project: $project})
SET project.embedding_model = $embedding_model, project.unfinished = $command

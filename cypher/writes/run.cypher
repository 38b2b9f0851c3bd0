MERGE (run:KgRun {kg_project: $project, id: $id}) SET run += $values

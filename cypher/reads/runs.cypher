MATCH (run:KgRun {kg_project: $project}) WHERE run.id IS NOT NULL
RETURN run {.started, .command, .added, .replaced, .unchanged, .failed} AS run ORDER BY run.started DESC LIMIT 10

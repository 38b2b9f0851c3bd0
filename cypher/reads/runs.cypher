MATCH (run:KgRun {kg_project: $project}) WHERE run.id IS NOT NULL
RETURN run.started AS started, run.command AS command, run.added AS added, run.replaced AS replaced,
       run.renamed AS renamed, run.removed AS removed, run.unchanged AS unchanged, run.failed AS failed,
       run.facts_added AS facts_added, run.facts_retracted AS facts_retracted, run.error AS error
ORDER BY started DESC LIMIT 10

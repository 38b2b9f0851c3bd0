UNWIND $rows AS row
MERGE (decision:KgDecision {kg_project: $project, id: row.id})
SET decision.decisions = row.decisions
WITH decision WHERE decision.decisions = '{}'
DELETE decision

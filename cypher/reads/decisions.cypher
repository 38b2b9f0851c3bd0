UNWIND $ids AS id
MATCH (decision:KgDecision {kg_project: $project, id: id})
RETURN id, decision.decisions AS decisions

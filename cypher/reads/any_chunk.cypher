RETURN EXISTS { MATCH (chunk:Chunk {kg_project: $project}) WHERE chunk.id IS NOT NULL } AS found

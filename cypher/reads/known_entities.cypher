MATCH (variant:KgVariant {kg_project: $project}) WHERE variant.id IS NOT NULL AND variant.known IS NOT NULL
RETURN variant.known AS entity, variant.id AS variant

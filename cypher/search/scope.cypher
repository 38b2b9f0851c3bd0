// The documents that pass a filter. An id may also be that of a JSONL file or of a folder.
MATCH (document:Document {kg_project: $project}) WHERE document.id IS NOT NULL
  AND ($documents = [] OR document.id IN $documents OR document.file IN $documents
       OR any(folder IN $folders WHERE document.file STARTS WITH folder))
  AND all(tag IN $tags WHERE tag IN document.metadata)
RETURN document.id AS id

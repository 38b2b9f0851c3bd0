"""The first half of the pipeline on a Dask cluster. Workers get all they need with the work, and keep none of it."""

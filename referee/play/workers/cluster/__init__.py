"""Playing on a Dask cluster. Of these modules, `access` alone does not load Dask."""

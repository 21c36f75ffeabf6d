"""Jobs, and where they run: on this machine's cores or on Dask."""

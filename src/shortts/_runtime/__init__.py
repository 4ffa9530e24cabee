"""Running work: the way into compiled code, threads, memory, batches and Dask."""

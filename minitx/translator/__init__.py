"""`minitx.Translator`, the model folders that it reads, and the runs that write them."""

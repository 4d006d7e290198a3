"""Which code and which parameters a result really came from, in a kernel or in a notebook file."""

"""Stage 2: articles into stories. Copies count once, and repeated notices not at all."""

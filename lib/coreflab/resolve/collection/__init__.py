"""The input made ready: its documents, their topics and languages, and an earlier result's."""

"""The stages of the resolver for whole articles: analyse, group, link and link_names."""

"""From a registry's YAML, or a notebook's function, to checked components."""

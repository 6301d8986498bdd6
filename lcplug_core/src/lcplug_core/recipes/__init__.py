"""From a registry's YAML to checked components."""

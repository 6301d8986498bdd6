"""What `new-plugin` copies. `Template` and `template` become the name of the plugin."""

"""The bundled trained models."""

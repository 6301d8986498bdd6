"""What a model keeps beside its classifier, to say how far an answer can be trusted."""

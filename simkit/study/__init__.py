"""Studies: many simulated experiments, analysed and scored."""

"""compile, tune and a swap on two real models, beside the bare prompt and plain DSPy."""

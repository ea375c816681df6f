"""Topic models: fitting, inference, choosing K and the model file."""

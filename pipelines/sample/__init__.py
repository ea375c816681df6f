"""news.jsonl: model-written news of invented places and bodies, labelled by story (`label`) and `angle`."""

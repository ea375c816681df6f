"""What a batch run does once it has seen every article."""

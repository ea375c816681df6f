"""An editor's corrections: their log, and the ids that obey them."""

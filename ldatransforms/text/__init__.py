"""From text to words: normalising, segmenting, vocabulary and term weights."""

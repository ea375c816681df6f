"""Where a feed's articles come from: a watched folder, a Redis stream or a Kafka topic."""

"""What an analyst asks of a result: the stories of a period, those that are rising, and those watched."""

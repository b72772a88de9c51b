"""What is believed: pure functions of evidence, reliability and time, and the view that feeds them."""

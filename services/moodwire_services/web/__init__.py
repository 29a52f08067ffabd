"""What every service serves: probes, metrics and the guard in front of them."""

"""What every experiment has: a design, a simulator and analyses."""

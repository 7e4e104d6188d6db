"""The cycle, the scheduler and systemd."""

"""What is declared about a tool: its signature, policy, secrets and isolation."""

"""Who may call: users and their invitations, API keys and their limits, access tokens, and voice calls."""

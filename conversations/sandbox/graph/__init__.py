"""The sandbox's endpoints of Meta's Graph API."""

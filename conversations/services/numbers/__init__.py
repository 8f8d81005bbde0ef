"""A company's WhatsApp numbers: connecting, pausing and removing them, and their incoming webhooks."""

"""Files in messages: uploading, attaching, serving and deleting them."""

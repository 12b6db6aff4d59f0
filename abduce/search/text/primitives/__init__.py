"""What exported rules are made of. These modules use only the standard library."""

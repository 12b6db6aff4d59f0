"""What exported rules are made of. These modules use only the standard library and
`guard`, which does too.
"""

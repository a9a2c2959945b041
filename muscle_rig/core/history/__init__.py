"""What a frame inherits from those before it, found on the plain keys and handed to it as part of its pose.

Each kind looks back a fixed time and no further, so a frame is the same whether its shot is solved whole or in parts.
"""

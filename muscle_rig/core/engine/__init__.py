"""The face for a game engine: its wrinkles as normal maps, masks and rules, and a player for three.js."""

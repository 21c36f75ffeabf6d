"""A bot's files: its bot.toml, its package and its name.

A *package* is a zip of one bot's files. Its SHA-256 hash identifies that version of the bot.
`gathering.gather` is the place to start reading: it turns what the user typed into packages.
"""

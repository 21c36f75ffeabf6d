"""From a bot's package to a program: environments, mirrors, the cache and the starters."""

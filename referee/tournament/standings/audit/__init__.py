"""The audit, which looks for a bot that favours one rival. It is no part of the standings or of the record.

1. The game's own folder finds the chances to do a favour in each replay (games/favours.py).
2. `histories` keeps them for each version of each bot.
3. `auditor` compares each bot's rivals (statistics/favouring.py), and gives the `findings`.
4. `words` puts the findings into sentences, for the terminal and for the organiser's page.
"""

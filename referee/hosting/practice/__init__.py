"""Practice: an entrant's bot plays a few private games, which are not rated and change no version.

A *practice run* is one file that an entrant has sent, with its check and its games. It goes this way:

1. `receiving` stores the file, and adds a row with the status "waiting" (`queue`). An entrant has only one
   unfinished run, so a new one cancels the last.
2. A checker takes the run when no real upload is waiting, and checks it as it checks an upload (`checking`).
   If the bot starts, `opponents` plans its games, and the status becomes "playing".
3. The ladder's runner gives it a core for one game at a time, within its entrant's share (`playing`).
4. `cleanup` deletes the bot when the run ends, and the games after a day.

Any process may cancel a run by changing its row. Whoever is working on it sees that, and stops
(`cancelling`).

A run's files are in private/practice/NUMBER/. Its package and build are in the contest's store until the run
ends. A rival's notes and prints are never stored there.
"""

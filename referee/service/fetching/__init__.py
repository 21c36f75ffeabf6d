"""`pitspit fetch`: copies an event's public record from a hosted contest or a published site.

`fetch_event` in fetch.py takes these steps:

1. locating.py turns the address of a page into a source, from which files can be downloaded (sources.py).
2. record.py downloads the chain, the standings and each leg's files, and lists the games.
3. fetch.py downloads the replays that the folder lacks. local_copy.py stores them, and then the record.
4. notes.py adds the entrant's own notes, if they gave a token.

The server is untrusted, so these things always hold:

- No path comes from the server. Every file's name is made here, from the number of a leg or of a game.
- A replay, or a file of a finished leg, is stored only if it has the hash that the record gives it.
- A record is replaced only by one that continues it.
- Every answer has a limit, and so has their sum.
- Only notes.py has the token, and its requests follow no redirect.
"""

"""The games, as the referee knows them. The rules themselves are in the SDK, in `pitspit_sdk.games`.

rulings/      the umpire, which adds time limits and faults to a game's rules
replay/       the replay file, and playing it again through the rules
pits/, spit/  each game's `GUIDE`: how to describe it, draw it and check a bot in it
settings/     every setting, by its key
"""

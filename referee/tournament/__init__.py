"""An event, such as a tournament, a ladder or a final. Nothing here runs a game.

record/      what has happened, and which games count. Start with `event_record`
standings/   the scores and places that follow from the record
formats/     who plays whom in the next leg
verify/      checking a published event against its games
storage/     the results folder and its database
"""

"""The application: everything that a command does, apart from reading its arguments and printing.

The command line, the Python API and a hosted contest all call this package.

How a command reaches its games
-------------------------------
`tournaments.run_tournament` is the best place to start reading. It takes five steps:

1. Gather. `preparing.gathered_bots` finds the bots that the user named, and packs them. Nothing runs yet.
2. Build. `preparing.prepare_bots` builds them where they will play: on this machine, or on a cluster.
3. Plan. A format from `referee.tournament.formats` chooses the tables and the deals.
4. Play. `running.EventRun` locks the results folder, and sends the games to `PreparedBots.play`.
5. Publish. `publishing.publish` writes the standings, the report and the proof to public/.

A comparison or a gauntlet (`trials`) takes the same five steps. A single game (`single_game`), a check
(`checking`) and a rerun (`replays`) gather and build, and then run their jobs with no results folder. The
commands that continue a stored event (`extending`, `rulings`) begin by locking its folder.

Which object says how to run
----------------------------
`RunOptions`  What the user typed, and may type differently each time: jobs, a cluster and a seed.
`Request`     What the user typed to start something new: those options, the bots, the settings and the flags.
`RunConfig`   What follows from a request, such as whether there is a sandbox and which paths it hides.
              `request.choose_config` works it out once. A results folder keeps it for later runs.

Rules for this package
----------------------
It prints nothing: it reports through an `on_progress` callback (see `progress`). It leaves its caller's
process as it found it: the working folder, CPU affinity, modules, signal handlers and environment.
"""

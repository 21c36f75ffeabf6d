"""A hosted contest: the server behind `pitspit host`.

Entrants upload bots until a deadline. Each upload is checked, and a bot that passes joins a ladder. After the
deadline, a final decides the contest. Each game (Spit, Pits) has its own ladder and its own final.

The processes
-------------
`startup` reads the contest's file and opens its folder, which gives a `Contest`. Then `supervisor` starts the
background processes, which run `process`. There are three kinds of process in all:

- The *server* answers HTTP requests (`routes/`). It never builds or runs an upload.
- One or more *checkers* build and check the uploads (`checker`). Each runs several checks on one core
  (`shared_core`), and deletes the builds of old versions (`build_cleanup`).
- One *game runner* plays the ladders (`ladder_runner`) and the finals (`event_runner`).

They give each other no work directly. Each one polls what the others have stored, so any of them can be
killed and started again without losing an accepted upload. The contest's folder holds all the state:

    private/contest.sqlite      people, uploads, checks, appeals and the deadline (`database`)
    private/uploads/            each upload, as it was sent
    private/bots/               each bot's package, and the build that passed its check
    ladder-GAME/, final-GAME/   ordinary results folders, like those of `pitspit tournament`

From an upload to a place on the ladder
---------------------------------------
1. `routes.contest_app` gets POST /api/uploads. `routes.authentication` finds the entrant from their token,
   which `people` gave out.
2. `routes.upload_receiver` saves the request's body in a temporary file.
3. `receiving.receive` checks the deadline (`phase`) and the entrant's limits. It moves the file into
   private/uploads/, and adds a row with the status "waiting" (`uploads`). Only then is the request answered.
4. `checker.check_forever` takes the upload from the queue, in which the entrants take turns. It builds and
   checks the bot as `pitspit check` does, and stores "passed" or "failed" with the report.
5. `uploads.chosen_entries` now lists the new version. For each entrant it gives the upload that they last
   sent or went back to, among those that passed and that play that game.
6. In the game runner, `ladder_keeper` sees that this list has changed. It creates the ladder, once there are
   two bots, and puts the new version in its record (`ladder`). `preparation` unpacks the version's build.
7. When a core is free, `ladder_runner` chooses a short match, and a new version goes first. `ladder_match`
   plays it. A version that keeps forfeiting gets no more matches (`suspension`).
8. When the match ends, its games are published and added to the ladder's running totals. `ladder_keeper` then
   has the ratings worked out from those totals, and stored (`service.publishing`).
9. In the server, `routes.contest_view` asks `reports.server.results_watcher` for the stored standings.

The end of the contest
----------------------
`routes.deadline_watcher` follows edits to the deadline (`contest_file`), and closes the uploads when it
passes (`deadline`). `phase.contest_phase` says what may happen next. Once the last uploads are checked,
`event_runner` pauses the ladders, and plays each final and its playoff.

Managing a class
----------------
The organiser invites entrants by name (`people`) or from a roster (`class_list`), or they enter with one link
(`signup`). `entrant_changes` removes, renames, extends and disqualifies. `class_results` and `submissions`
give the marks and the bots at the end. These use only the contest's folder, so they also work without `host`.

Other parts
-----------
Before the deadline, an entrant can also write a bot in the browser (`drafts`), and try any bot in private
games (`practice/`). At any time, an entrant can appeal against a game, and the organiser answers (`appeals`).
Problems such as a full disk are shown on the organiser's page (`notices`).
"""

"""Learn to play as the built-in lookahead does, save the result as a bot, and submit it.

python train.py pits --out learner --to entries
"""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
from bot import forward, inputs

import pitspit
from pitspit.training import encode

SEATS = {"pits": 5, "spit": 2}
HIDDEN, BATCH, RATE = 64, 128, 0.003


def lessons(game, games):
    """Collect each question where the teacher had a choice: its view, its moves, and the move it made."""
    for number in range(games):
        teachers = [pitspit.bots.Lookahead() for _ in range(SEATS[game])]
        for turn, move in pitspit.play(game, teachers, seed=f"lesson {number}", no_clock=True).decisions():
            yield *inputs(encode(turn)), turn.legal.index(move)


def gradients(weights, batch):
    """Return the gradients of the cross-entropy between the softmax of the scores and the teacher's move."""
    views, rows, chosen = zip(*batch, strict=True)
    counts = np.array([len(own) for own in rows])
    starts = np.cumsum(counts) - counts
    view, moves = np.repeat(views, counts, axis=0), np.concatenate(rows)
    hidden, scores = forward(weights, view, moves)
    odds = np.exp(scores - np.repeat(np.maximum.reduceat(scores, starts), counts))
    error = odds / np.repeat(np.add.reduceat(odds, starts), counts)
    error[starts + chosen] -= 1
    back = np.outer(error, weights["out"]) * (hidden > 0)
    return {"view": view.T @ back, "move": moves.T @ back, "bias": back.sum(axis=0), "out": hidden.T @ error}


def learn(taught, held_out, epochs):
    chance = np.random.default_rng(0)
    view, moves, _ = taught[0]
    shapes = {"view": (len(view), HIDDEN), "move": (moves.shape[1], HIDDEN), "bias": HIDDEN, "out": HIDDEN}
    weights = {name: chance.normal(0, 0.03, shape).astype(np.float32) for name, shape in shapes.items()}
    squares = {name: np.ones_like(part) for name, part in weights.items()}
    for epoch in range(epochs):
        for places in np.array_split(chance.permutation(len(taught)), 1 + len(taught) // BATCH):
            for name, slope in gradients(weights, [taught[place] for place in places]).items():
                squares[name] += 0.01 * (slope**2 - squares[name])  # RMSProp
                weights[name] -= RATE * (1 - epoch / epochs) * slope / (np.sqrt(squares[name]) + 1e-6)
        alike = np.mean([forward(weights, view, moves)[1].argmax() == made for view, moves, made in held_out])
        print(f"Epoch {epoch + 1}: it makes the teacher's move in {alike:.1%} of unseen questions.")
    return weights


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", choices=SEATS)
    parser.add_argument("--games", type=int, default=200, help="to learn from")
    parser.add_argument("--epochs", type=int, default=10)
    parser.add_argument("--out", type=Path, default=Path("learner"), help="a new folder for the bot")
    parser.add_argument("--to", default="entries", help="the folder of entries")
    options = parser.parse_args()
    if options.out.exists() or min(options.games, options.epochs) < 1:
        parser.error("--out must be a new folder, and --games and --epochs at least 1")

    seen = list(lessons(options.game, options.games))
    cut = len(seen) * 9 // 10
    weights = learn(seen[:cut], seen[cut:], options.epochs)

    options.out.mkdir(parents=True)
    np.savez(options.out / "weights.npz", **weights)
    shutil.copy(Path(__file__).with_name("bot.py"), options.out)
    (options.out / "requirements.txt").write_text("numpy\n")
    (options.out / "bot.toml").write_text(f'run = "python bot.py"\ngames = ["{options.game}"]\n')
    command = shutil.which("pitspit", path=Path(sys.executable).parent) or "pitspit"
    return subprocess.call([command, "submit", options.out, "--to", options.to])


if __name__ == "__main__":
    sys.exit(main())

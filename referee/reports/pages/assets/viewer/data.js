// The game, as pages/film.py wrote it. All else draws from `view` alone: all hands, or what one seat knew.

let film = null;
let view = null;

function rowsOf(columns) {
  const rows = [];
  for (const [key, { rises, values, back }] of Object.entries(columns)) {
    let sum = 0;
    let used = 0;
    (rises ?? back).forEach((code, at) => {
      rows[at] ??= {};
      if (rises) rows[at][key] = code === null ? null : (sum += code);
      else rows[at][key] = code ? rows[at - code][key] : values[used++];
    });
  }
  return rows;
}

function openFilm(packed) {
  const [tables, beats] = [rowsOf(packed.tables), rowsOf(packed.beats)];
  const views = packed.views.map((each) => {
    const moves = packed.moves.map((own) => rowsOf(own).values());
    const isHidden = (key) => each.seat !== null && /^own\d+$/.test(key) && key !== `own${each.seat}`;
    const steps = rowsOf(each.steps).map((step, index) => {
      const beat = beats[step.beat];
      return { ...step, ...beat, index, move: step.moved ? moves[beat.seat].next().value : null };
    });
    const tableAt = (event) => Object.fromEntries(Object.entries(tables[event]).filter(([key]) => !isHidden(key)));
    return { ...each, steps, tableAt };
  });
  film = { ...packed, views };
}

function duration(us) {
  return us < 1e6 ? `${us / 1e3} ms` : `${us / 1e6} s`;
}

// Pairs of a label and a paragraph. Only labels have a capital.
function factsOf(move) {
  const { asked, thinking, reach } = move;
  const times = { asked, thinking, reach, stamp: asked + thinking + reach };
  const term = (_, key) => (key in times ? duration(times[key]) : view.tableAt(move.seen)[key]);
  const facts = Object.entries(move).filter(([label, text]) => /^[A-Z]/.test(label) && text);
  return facts.map(([label, text]) => [label, text.replace(/\x01(\w+)\x01/g, term)]);
}

// What the view numbers: all moves, or one seat's own questions.
function numberOf(step) {
  return (view.seat === null ? step.number : step.move?.question) || null;
}

// The step of `target` that tells the same as `step` of another view, if it has one.
function counterpart(step, target) {
  const isSameMove = (other) => step.move && other.seat === step.seat && other.move?.question === step.move.question;
  const isSameEvent = (other) => step.kind !== "unseen" && other.kind !== "unseen" && other.event === step.event;
  return target.steps.find(isSameMove) ?? target.steps.find(isSameEvent);
}

// In a comparison, the step of this view at which the two games first differ, if it has one.
function firstDifference() {
  const step = film.twin && film.views[0].steps.find(({ number }) => number === film.twin.parting.move);
  return step && counterpart(step, view);
}

function latestBefore(step, target) {
  return target.steps.findLast((other) => other.event <= step.event && other.time <= step.time) ?? target.steps[0];
}

// A site's script for one game calls this.
async function unpackFilm(base64) {
  const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
  start(await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json());
}

function loadFilm() {
  const held = JSON.parse(byId("replay").textContent);
  if (held) return start(held);
  const game = new URLSearchParams(location.search).get("game") ?? "";
  const missing = () => {
    byId("title").textContent = game ? `This site has no game ${game.slice(0, 20)}.` : "Choose a game from the list.";
    showLinks({ back: "index.html#games", back_label: "All games" });
  };
  if (!/^\d{1,9}$/.test(game)) return missing();
  const padded = (number, width) => String(Math.floor(number)).padStart(width, "0");
  // The time in the address keeps a cache from giving an older publication's script.
  const freshScript = (path) => html("script", { src: `${path}?at=${Date.now()}` });
  const script = freshScript(`games/${padded(game / 1000, 3)}/${padded(game, 6)}.js`);
  script.addEventListener("error", missing);
  // A ruling changes this one small script, and no game's own.
  window.deliver = (remarks) => showLinks({ remark: remarks[Number(game)] });
  document.body.append(script, freshScript("list/remarks.js"));
}

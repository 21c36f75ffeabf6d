// The connection to the referee. The strategy is in strategy.js.

import "./no-maglev.js";
import grpc from "@grpc/grpc-js";
import { Game, RefereeService } from "./protocol.js";
import { chooseMove } from "./strategy.js";

const { PITSPIT_ADDRESS: address, PITSPIT_TOKEN: token } = process.env;
if (!address || !token) {
  console.error("PITSPIT_ADDRESS and PITSPIT_TOKEN are not set: start this bot with pitspit play.");
  process.exit(2);
}

// The code for each message type is compiled on first use. Do that now, before time is counted.
function warmUp() {
  const { requestSerialize, responseSerialize, responseDeserialize } = RefereeService.service.Play;
  const row = { stocks: [{}] };
  const moves = ["meld", "passTurn", "choice", "play", "shift", "wait", "slap"];
  const events = [
    ...["roundStart", "transfer", "trickMove", "trickEnd", "finish", "roundEnd"],
    ...["layoutStart", "spitCall", "landing", "layoutEnd"],
  ];
  const oneOfEach = (kinds) => kinds.map((kind) => ({ [kind]: {} }));
  for (const view of [{ pits: {} }, { spit: { mine: row, theirs: row } }]) {
    const sample = { question: { ...view, legal: oneOfEach(moves), events: oneOfEach(events) } };
    for (const move of responseDeserialize(responseSerialize(sample)).question.legal) {
      requestSerialize({ answer: { move } });
    }
  }
}

warmUp();
const client = new RefereeService(address, grpc.credentials.createInsecure(), {
  "grpc.enable_http_proxy": 0,
});
const stream = client.play();
let game;

stream.on("data", (message) => {
  const { gameId, question } = message;
  switch (message.kind) {
    case "gameStart":
      game = message.gameStart;
      stream.write({ gameId, ready: {} });
      break;
    case "question":
      stream.write({
        gameId,
        answer: { questionId: question.questionId, move: chooseMove(game, question) },
      });
      break;
    case "fault":
      console.error(`Fault: ${message.fault.explanation}`);
      break;
  }
});
stream.on("error", (error) => {
  console.error(`The stream failed: ${error.message}`);
  process.exit(1);
});
stream.on("end", () => process.exit(0));

stream.write({ hello: { protocolVersion: 1, token, games: [Game.GAME_PITS, Game.GAME_SPIT] } });

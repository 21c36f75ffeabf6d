// The client and the enums, generated from proto/ as the bot starts.
//
// Messages are plain objects with camelCase fields. Enums, and so cards, are numbers.
// A oneof's name holds the name of the field that is set: move.kind is "meld", "passTurn", ...

import { fileURLToPath } from "node:url";
import grpc from "@grpc/grpc-js";
import protoLoader from "@grpc/proto-loader";

const definition = protoLoader.loadSync("pitspit/v1/referee.proto", {
  includeDirs: [fileURLToPath(new URL("proto", import.meta.url))],
  longs: Number,
  defaults: true,
  oneofs: true,
});

function enumNamed(name) {
  const values = definition[`pitspit.v1.${name}`].type.value;
  return Object.fromEntries(values.map((value) => [value.name, value.number]));
}

export const { RefereeService } = grpc.loadPackageDefinition(definition).pitspit.v1;
export const Game = enumNamed("Game");
export const PitsPhase = enumNamed("PitsPhase");
export const SpitPhase = enumNamed("SpitPhase");

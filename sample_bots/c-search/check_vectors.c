// Tests pits_rules.c against the referee's test vectors. Run it after you change that file:
//
//     cc -O2 -o check_vectors check_vectors.c
//     pitspit rules pits --vectors 10000 | ./check_vectors
//
// It stops at the first vector that differs, with exit status 1.

#include "pits_rules.c"
#include "messages.h"

// No round has more turns than this, because a card is played at least once in every five turns.
enum { MAX_TURNS = PITS_CARDS * PITS_SEATS };

static PitsMove moves[PITS_MAX_MOVES];

static PitsRound read_state(Json vector, const char *key) {
  Json state = json_get(vector, key);
  PitsRound round = read_rules(json_get(vector, "rules"));
  read_table(state, &round);
  Json hand = json_first(json_get(state, "hands"));
  for (int seat = 0; hand && seat < PITS_SEATS; seat++, hand = json_next(hand)) {
    round.hands[seat] = read_cards(hand);
  }
  int32_t asking[PITS_SEATS] = {0};
  read_numbers(json_get(state, "asking"), asking);
  round.seat = asking[0];
  return round;
}

static int is_same_move(PitsMove ours, PitsMove theirs) {
  return ours.cards == theirs.cards && ours.cards_per_rank == theirs.cards_per_rank &&
         ours.ranks == theirs.ranks && ours.top_rank == theirs.top_rank && ours.strength == theirs.strength;
}

// Returns what is wrong with the round after the vector's move, or NULL if nothing is.
static const char *difference_in_next(Json vector, PitsRound round) {
  if (round.out_count == PITS_SEATS - 1) {
    // `next` is in the next round, or the game is over. So only the order of going out can be compared.
    Json next = json_get(vector, "next");
    if (json_is(json_get(next, "phase"), "play")) return "the round should not be over";
    int32_t order[PITS_SEATS] = {0};
    read_numbers(json_get(next, "last_order"), order);
    if (memcmp(round.out, order, (PITS_SEATS - 1) * sizeof *order)) return "the order of going out differs";
    return NULL;
  }
  PitsRound next = read_state(vector, "next");
  if (memcmp(round.hands, next.hands, sizeof next.hands)) return "the next hands differ";
  if (round.played != next.played) return "the played cards differ";
  if (round.seat != next.seat) return "another seat is asked next";
  if (!is_same_move(round.top, next.top)) return "the next top meld differs";
  if (next.top.cards && round.top_seat != next.top_seat) return "another seat played the next top meld";
  if (round.out_count != next.out_count || memcmp(round.out, next.out, sizeof next.out)) {
    return "the seats that are out differ";
  }
  return NULL;
}

// Returns how pits_rules.c differs from a vector, or NULL if it agrees.
static const char *difference(Json vector) {
  PitsRound round = read_state(vector, "state");
  int count = pits_legal_moves(&round, moves);
  int index = 0;
  for (Json move = json_first(json_get(vector, "legal")); move; move = json_next(move), index++) {
    if (index == count) return "a legal move is missing";
    if (!is_same_move(moves[index], read_move(move))) return "the legal moves differ";
  }
  if (index < count) return "there are too many legal moves";

  int chosen = json_int(vector, "move");
  if (chosen < 0 || chosen >= count) return "the move is not an index into the legal moves";
  pits_make_move(&round, &moves[chosen]);
  // The referee moves for a seat that has no choice.
  for (int forced = 0; round.out_count < PITS_SEATS - 1 && pits_legal_moves(&round, moves) == 1; forced++) {
    if (forced == MAX_TURNS) return "the forced moves never end";
    pits_make_move(&round, &moves[0]);
  }
  return difference_in_next(vector, round);
}

int main(void) {
  long lines = 0;
  long agreed = 0;
  for (Json vector = read_line(); vector; vector = read_line()) {
    lines++;
    if (!json_is(json_get(vector, "game"), "pits")) {
      fprintf(stderr, "Line %ld is not a test vector of Pits.\n", lines);
      return 2;
    }
    if (!json_is(json_get(json_get(vector, "state"), "phase"), "play")) continue;
    const char *problem = difference(vector);
    if (problem) {
      printf("Line %ld: %s.\n%s", lines, problem, vector);
      return 1;
    }
    agreed++;
  }
  if (!agreed) {
    fprintf(stderr, "The input has no vector of a trick.\n");
    return 2;
  }
  printf("All %ld vectors of tricks agree. The other %ld are of the exchange.\n", agreed, lines - agreed);
  return 0;
}

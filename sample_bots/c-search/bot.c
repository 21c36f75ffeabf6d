// A bot that searches in Pits. It guesses the hidden cards, tries each of its best-looking moves, and plays
// the round on with a simple strategy for every seat. One such try is a rollout. After many guesses, it
// makes the move that scored the most points. In Spit, it does not search.

#include "pits_rules.c"
#include "messages.h"

enum { MAX_CANDIDATES = 6, USUAL_ROLLOUTS = 600, MAX_ROLLOUTS = 1000000 };

// What the bot remembers during one game.
typedef struct {
  int is_pits;
  int seat;
  int rollouts;  // For each question. It is a count and not a time, so that a game can be repeated.
  uint64_t random_state;
  PitsRound rules;
  PitsCards picked[PITS_SEATS];  // The cards that each seat took in this round's exchange, and kept.
} Bot;

// ---- The simple strategy ----

// Returns how many natural cards a meld leaves behind in the ranks that it uses.
static int cards_left_behind(PitsCards hand, const PitsMove *meld) {
  int count = 0;
  for (int rank = meld->top_rank - meld->ranks + 1; rank <= meld->top_rank; rank++) {
    PitsCards of_rank = pits_cards_of_rank(rank);
    if (meld->cards & of_rank) count += pits_count(hand & ~meld->cards & of_rank);
  }
  return count;
}

// Returns a low number for a move that looks good. Play many low cards at once, keep cards of one rank
// together, and save wild cards for the end.
static int cost(PitsCards hand, const PitsMove *move) {
  if (!move->cards) return 24 - pits_count(hand);
  if (move->cards == hand) return -100;
  int size = move->cards_per_rank * move->ranks;
  int wilds = pits_count(move->cards & PITS_WILDS);
  return move->top_rank - 3 * size + 6 * wilds + 6 * cards_left_behind(hand, move);
}

// Returns the index of the move with the lowest cost.
static int cheapest(PitsCards hand, const PitsMove *moves, int count) {
  int best = 0;
  int best_cost = cost(hand, &moves[0]);
  for (int index = 1; index < count; index++) {
    int move_cost = cost(hand, &moves[index]);
    if (move_cost < best_cost) {
      best = index;
      best_cost = move_cost;
    }
  }
  return best;
}

// ---- The search ----

// Makes a move, plays on until two seats are out, and returns the points of the seat that made the move.
static int rollout(PitsRound round, const PitsMove *first_move) {
  static PitsMove moves[PITS_MAX_MOVES];
  int seat = round.seat;
  pits_make_move(&round, first_move);
  while (round.out_count < 2 && round.hands[seat]) {
    int count = pits_legal_moves(&round, moves);
    pits_make_move(&round, &moves[cheapest(round.hands[round.seat], moves, count)]);
  }
  if (round.hands[seat]) return 0;
  return round.out[0] == seat ? 2 : 1;
}

// Fills `candidates` with the indexes of the cheapest moves, from the cheapest up, and returns how many.
static int choose_candidates(PitsCards hand, const PitsMove *moves, int count, int *candidates) {
  int found = 0;
  for (int index = 0; index < count; index++) {
    int place = found;
    while (place > 0 && cost(hand, &moves[index]) < cost(hand, &moves[candidates[place - 1]])) place--;
    if (place == MAX_CANDIDATES) continue;
    if (found < MAX_CANDIDATES) found++;
    for (int later = found - 1; later > place; later--) candidates[later] = candidates[later - 1];
    candidates[place] = index;
  }
  return found;
}

// Returns the index of the move to make in a trick. Our list of moves has the same order as the referee's.
static int search(Bot *bot, Json view) {
  static PitsMove moves[PITS_MAX_MOVES];
  PitsRound known = bot->rules;
  read_table(view, &known);
  known.seat = bot->seat;
  for (int seat = 0; seat < PITS_SEATS; seat++) known.hands[seat] = bot->picked[seat] & ~known.played;
  PitsCards hand = read_cards(json_get(view, "hand"));
  known.hands[bot->seat] = hand;
  int32_t hand_sizes[PITS_SEATS] = {0};
  read_numbers(json_get(view, "hand_sizes"), hand_sizes);

  int candidates[MAX_CANDIDATES] = {0};
  int count = choose_candidates(hand, moves, pits_legal_moves(&known, moves), candidates);
  if (known.out_count >= 2) return candidates[0];  // There are no more points to win in this round.

  // Every candidate is tried on the same guesses, so that luck affects them all alike.
  int points[MAX_CANDIDATES] = {0};
  for (int done = 0; done < bot->rollouts; done += count) {
    PitsRound guess = known;
    if (!pits_deal_unseen(&guess, hand_sizes, &bot->random_state)) break;
    for (int index = 0; index < count; index++) points[index] += rollout(guess, &moves[candidates[index]]);
  }
  int best = 0;
  for (int index = 1; index < count; index++) {
    if (points[index] > points[best]) best = index;
  }
  return candidates[best];
}

// ---- The other questions ----

// Returns the index of the card to choose in the exchange. The cards are listed from the lowest up.
static int exchange(Json view, Json legal) {
  if (json_is(json_get(view, "phase"), "pick")) return 1;
  if (json_is(json_get(view, "phase"), "give")) return 0;
  // Discard the lowest card below a jack that is alone in its rank, if there is one.
  PitsCards hand = read_cards(json_get(view, "hand"));
  int index = 0;
  for (Json choice = json_first(legal); choice; choice = json_next(choice), index++) {
    PitsCards card = read_card(json_get(choice, "card"));
    for (int rank = PITS_LOWEST_RANK; rank <= 10; rank++) {
      if ((hand & pits_cards_of_rank(rank)) == card) return index;
    }
  }
  return 0;
}

// Returns the index of the move to make in Spit: a slap of the smaller pile, or else the first legal move.
static int spit(Json view) {
  if (!json_is(json_get(view, "phase"), "slap")) return 0;
  Json first_centre = json_first(json_get(view, "centres"));
  return json_int(json_next(first_centre), "size") < json_int(first_centre, "size");
}

// ---- Talking to the referee ----

static Bot start_game(Json message) {
  Bot bot;
  memset(&bot, 0, sizeof bot);
  bot.is_pits = json_is(json_get(message, "game"), "pits");
  bot.seat = json_int(message, "seat");
  bot.random_state = strtoull(json_get(message, "seed"), NULL, 10);
  bot.rules = read_rules(json_get(message, "rules"));
  // A parameter is text, so its number starts after a quotation mark.
  Json parameter = json_get(json_get(message, "params"), "rollouts");
  long rollouts = json_is_null(parameter) ? (long)USUAL_ROLLOUTS : strtol(parameter + 1, NULL, 10);
  if (rollouts < 1 || rollouts > MAX_ROLLOUTS) {
    fprintf(stderr, "The parameter rollouts must be a number from 1 to %d.\n", MAX_ROLLOUTS);
    exit(2);
  }
  bot.rollouts = (int)rollouts;
  return bot;
}

// Follows the cards that change hands in the exchange, which every seat can see.
static void watch_exchange(Bot *bot, Json events) {
  for (Json event = json_first(events); event; event = json_next(event)) {
    if (json_is(json_get(event, "type"), "round_start")) memset(bot->picked, 0, sizeof bot->picked);
    if (!json_is(json_get(event, "type"), "transfer")) continue;
    PitsCards card = read_card(json_get(event, "card"));
    int seat = json_int(event, "seat");
    if (json_is(json_get(event, "phase"), "pick")) {
      bot->picked[seat] |= card;
    } else {
      bot->picked[seat] &= ~card;
    }
  }
}

static int answer(Bot *bot, Json question) {
  Json view = json_get(question, "view");
  if (!bot->is_pits) return spit(view);
  watch_exchange(bot, json_get(question, "events"));
  if (json_is(json_get(view, "phase"), "play")) return search(bot, view);
  return exchange(view, json_get(question, "legal"));
}

int main(void) {
  static Bot bot;
  for (Json message = read_line(); message; message = read_line()) {
    Json type = json_get(message, "type");
    if (json_is(type, "game_start")) {
      bot = start_game(message);
      puts("{\"ready\": true}");
    } else if (json_is(type, "question")) {
      int move = answer(&bot, message);
      printf("{\"question_id\": %d, \"move\": %d}\n", json_int(message, "question_id"), move);
    } else if (json_is(type, "fault")) {
      fputs(message, stderr);
    }
    fflush(stdout);
  }
  return 0;
}

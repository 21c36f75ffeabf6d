// The strategy: give each legal move a cost, and choose the first move with the lowest cost.
// A card is a string, such as "9h" (the nine of hearts) or "RJ" (the red joker).
#include <cjson/cJSON.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static cJSON *get(cJSON *object, const char *key) { return cJSON_GetObjectItemCaseSensitive(object, key); }
static int number(cJSON *object, const char *key) { return get(object, key)->valueint; }
static int is(cJSON *object, const char *key, const char *text) { return !strcmp(get(object, key)->valuestring, text); }
static int height(cJSON *piles, int place) { return number(cJSON_GetArrayItem(piles, place), "size"); }
static int rank_among(const char *ranks, cJSON *card) { return strchr(ranks, card->valuestring[0]) - ranks; }

// In Pits, twos and jokers are wild, and worth more than an ace (14).
static int worth(cJSON *card) {
  int rank = 3 + rank_among("3456789TJQKA2BR", card);
  return rank < 15 ? rank : 15;
}

static int fits(cJSON *card, cJSON *top, cJSON *rules) {
  int gap = abs(rank_among("A23456789TJQK", card) - rank_among("A23456789TJQK", top));
  return gap == 1 || (gap == 12 && cJSON_IsTrue(get(rules, "ace_wraps")));
}

// Play many low cards at once, keep cards of one rank together, and save wild cards for the end.
static int pits_cost(cJSON *view, cJSON *move) {
  cJSON *hand = get(view, "hand"), *cards = get(move, "cards"), *card;
  if (is(move, "type", "pass")) return 30 - cJSON_GetArraySize(hand);
  if (is(move, "type", "choice")) return (is(view, "phase", "pick") ? -1 : 1) * worth(get(move, "card"));
  int count = cJSON_GetArraySize(cards), wilds = 0, stranded = -count, has_rank[128] = {0};
  if (count == cJSON_GetArraySize(hand)) return -100;
  cJSON_ArrayForEach(card, cards) {
    has_rank[(int)card->valuestring[0]] = 1;
    wilds += worth(card) == 15;
  }
  cJSON_ArrayForEach(card, hand) stranded += has_rank[(int)card->valuestring[0]];
  return number(move, "top_rank") - 3 * count + 8 * wilds + 4 * stranded;
}

// Play a card if you can. The best card is one that another of your cards can follow.
// Take cards from tall piles first. Slap the smaller centre pile.
static int spit_cost(cJSON *view, cJSON *move, cJSON *rules) {
  cJSON *stocks = get(get(view, "mine"), "stocks"), *pile;
  if (is(move, "type", "wait")) return 0;
  if (is(move, "type", "slap")) return height(get(view, "centres"), number(move, "centre"));
  int own = height(stocks, number(move, "stock"));
  if (is(move, "type", "shift")) return -own;
  cJSON_ArrayForEach(pile, stocks) {
    if (number(pile, "size") && fits(get(pile, "top"), get(move, "card"), rules)) return -20 - own;
  }
  return -10 - own;
}

// Use rand() for all random choices, so that a game can be repeated.
// The seed is too large for an int, so read it from valuedouble and not with number().
static void seed_random(cJSON *start) {
  long long seed = (long long)get(start, "seed")->valuedouble;
  srand(seed % INT_MAX);
}

static int cheapest(cJSON *start, cJSON *view, cJSON *legal) {
  int best = 0, least = INT_MAX, place = 0;
  for (cJSON *move = legal->child; move; move = move->next, place++) {
    int cost = is(start, "game", "pits") ? pits_cost(view, move) : spit_cost(view, move, get(start, "rules"));
    if (cost < least) best = place, least = cost;
  }
  return best;
}

int main(void) {
  cJSON *start = NULL;
  char *line = NULL;
  size_t room = 0;
  while (getline(&line, &room, stdin) > 0) {
    cJSON *message = cJSON_Parse(line);
    if (is(message, "type", "game_start")) {
      cJSON_Delete(start);
      start = cJSON_Duplicate(message, 1);
      seed_random(start);
      puts("{\"ready\": true}");
    } else if (is(message, "type", "question")) {
      int move = cheapest(start, get(message, "view"), get(message, "legal"));
      printf("{\"question_id\": %d, \"move\": %d}\n", number(message, "question_id"), move);
    } else if (is(message, "type", "fault")) {
      fprintf(stderr, "%s\n", get(message, "explanation")->valuestring);
    }
    fflush(stdout);
    cJSON_Delete(message);
  }
  return 0;
}

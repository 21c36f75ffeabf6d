// Deals the unseen cards many times, and prints the five hands each time. Then it tries impossible deals.

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "pits_rules.c"

static int is_refused(PitsRound round, const int32_t *sizes) {
  PitsRound before = round;
  uint64_t random_state = 0;
  return !pits_deal_unseen(&round, sizes, &random_state) && !memcmp(&round, &before, sizeof round);
}

int main(void) {
  // Seat 0 holds cards 0 to 2, and seat 1 is known to hold card 3. Cards 4 to 13 are unseen.
  PitsRound known;
  memset(&known, 0, sizeof known);
  known.hands[0] = 7;
  known.hands[1] = 8;
  known.played = PITS_ALL_CARDS & ~(PITS_CARD(14) - 1);
  const int32_t sizes[] = {3, 2, 0, 4, 5};
  uint64_t random_state = 0;
  for (int done = 0; done < 10000; done++) {
    PitsRound round = known;
    if (!pits_deal_unseen(&round, sizes, &random_state)) return 1;
    for (int seat = 0; seat < PITS_SEATS; seat++) printf("%" PRIu64 " ", round.hands[seat]);
    puts("");
  }

  const int32_t impossible[][PITS_SEATS] = {{3, 2, 0, 4, 6}, {3, 2, 0, 4, 4}, {2, 3, 0, 4, 5}, {13, 1, 0, 0, 0}};
  for (int index = 0; index < 4; index++) {
    if (!is_refused(known, impossible[index])) return 2;
  }
  known.hands[1] = 1;  // Seat 0 holds this card too.
  const int32_t with_one_more[] = {3, 2, 0, 5, 5};
  return is_refused(known, with_one_more) ? 0 : 3;
}

// Times rollouts with the C rules: from the deal, the first legal move, until the second seat is out.
// It reads five hands on each line. It prints who went out in each deal, and then rollouts per CPU second.

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

#include "pits_rules.c"

enum { MAX_DEALS = 10000, PASSES = 25 };

static PitsRound deals[MAX_DEALS];
static PitsRound ends[MAX_DEALS];
static PitsMove moves[PITS_MAX_MOVES];

int main(void) {
  int hands = 0;
  PitsCards hand;
  while (hands < MAX_DEALS * PITS_SEATS && scanf("%" SCNu64, &hand) == 1) {
    deals[hands / PITS_SEATS].hands[hands % PITS_SEATS] = hand;
    hands++;
  }
  int count = hands / PITS_SEATS;

  clock_t started = clock();
  for (int pass = 0; pass < PASSES; pass++) {
    for (int deal = 0; deal < count; deal++) {
      PitsRound round = deals[deal];
      while (round.out_count < 2) {
        pits_legal_moves(&round, moves);
        pits_make_move(&round, &moves[0]);
      }
      ends[deal] = round;
    }
  }
  double seconds = (double)(clock() - started) / CLOCKS_PER_SEC;

  for (int deal = 0; deal < count; deal++) printf("%d %d\n", ends[deal].out[0], ends[deal].out[1]);
  printf("%f\n", PASSES * count / seconds);
  return 0;
}

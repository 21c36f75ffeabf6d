// The rules of Pits for the tricks of one round, under every house rule. The exchange is not included.
//
// This file needs no other file and no library. It is both C99 and C++. You may copy it and change it.
// Either #include it in one of your source files, or compile it alone and call it from another language.
// It has no global state and allocates no memory, so many threads can use it at once.
//
// A search uses three functions:
//
//     pits_deal_unseen   guesses the cards that you cannot see
//     pits_legal_moves   lists the moves of the seat whose turn it is, in the referee's order
//     pits_make_move     makes one of those moves
//
// The referee does not ask a seat that has only one legal move. Here, such a seat has a turn like any other.
//
// A card is a number from 0 to 53, in the order 3c 3d 3h 3s 4c ... As 2c 2d 2h 2s BJ RJ. A group of cards is
// a 64-bit number, in which each card has one bit.

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
  PITS_SEATS = 5,
  PITS_CARDS = 54,
  PITS_MAX_HAND = 11,
  // 11 cards give 2,047 groups of cards. This counts each group once for every shape of its size.
  PITS_MAX_MOVES = 4721,
  PITS_LOWEST_RANK = 3,
  PITS_ACE = 14,
  PITS_SHORTEST_RUN = 3
};

typedef uint64_t PitsCards;

#define PITS_CARD(number) ((PitsCards)1 << (number))
#define PITS_ALL_CARDS (PITS_CARD(PITS_CARDS) - 1)
#define PITS_NATURALS (PITS_CARD(48) - 1)
#define PITS_TWOS ((PitsCards)15 << 48)
#define PITS_BLACK_JOKER PITS_CARD(52)
#define PITS_RED_JOKER PITS_CARD(53)
#define PITS_JOKERS (PITS_BLACK_JOKER | PITS_RED_JOKER)
#define PITS_WILDS (PITS_TWOS | PITS_JOKERS)
#define PITS_NATURAL_CLUBS ((PitsCards)0x111111111111)

// A meld, with the same numbers as on JSON lines. In a pass, every field is 0.
typedef struct {
  PitsCards cards;
  int32_t cards_per_rank;
  int32_t ranks;
  int32_t top_rank;
  int32_t strength;  // A meld beats one of the same shape with a lower strength.
} PitsMove;

// A round in play. Set it to zero, and then fill it in. Copy it with `=`.
typedef struct {
  PitsCards hands[PITS_SEATS];  // No hand may have more than PITS_MAX_HAND cards.
  PitsCards played;
  PitsMove top;                 // The meld to beat. It has no cards when `seat` leads.
  int32_t top_seat;             // Who played `top`. It has no meaning when `seat` leads.
  int32_t seat;                 // Whose turn it is.
  int32_t out[PITS_SEATS];      // The seats that have gone out, in order.
  int32_t out_count;            // The round is over when this is 4. Only the first two seats score.
  int32_t suited_runs_outrank;  // 1 under the house rule suited_runs=outrank.
  int32_t lone_wilds_high;      // 1 under the house rule lone_wilds=high.
} PitsRound;

// ---- Cards ----

// Returns the number of cards in a group.
int pits_count(PitsCards cards) {
  // Add up the bits in twos, then in fours, then in bytes. The multiplication adds up the bytes.
  cards -= (cards >> 1) & 0x5555555555555555;
  cards = (cards & 0x3333333333333333) + ((cards >> 2) & 0x3333333333333333);
  cards = (cards + (cards >> 4)) & 0x0f0f0f0f0f0f0f0f;
  return (int)((cards * 0x0101010101010101) >> 56);
}

// Returns the lowest card of a group, as a group of one card.
PitsCards pits_lowest(PitsCards cards) { return cards & (~cards + 1); }

// Returns the four cards of a rank from 3 to 14 (the ace).
PitsCards pits_cards_of_rank(int rank) { return (PitsCards)15 << 4 * (rank - PITS_LOWEST_RANK); }

// Returns the card that a text such as "9h" or "RJ" starts with, as a group. Returns 0 if it is no card.
PitsCards pits_card_named(const char *name) {
  if (name[0] == 'B' && name[1] == 'J') return PITS_BLACK_JOKER;
  if (name[0] == 'R' && name[1] == 'J') return PITS_RED_JOKER;
  for (int number = 0; number < 52; number++) {
    if (name[0] == "3456789TJQKA2"[number / 4] && name[1] == "cdhs"[number % 4]) return PITS_CARD(number);
  }
  return 0;
}

// Returns the rank of the lowest card in a group. That card must not be wild.
static int pits_lowest_rank(PitsCards cards) {
#ifdef __GNUC__  // GCC and Clang can count the cards below it in one step.
  return PITS_LOWEST_RANK + __builtin_ctzll(cards) / 4;
#else
  return PITS_LOWEST_RANK + pits_count(pits_lowest(cards) - 1) / 4;
#endif
}

// ---- Melds ----

// Returns the rank by which wilds with no other card are compared, under lone_wilds=high.
static int pits_lone_wilds_height(PitsCards wilds) {
  if (wilds == PITS_RED_JOKER || wilds == PITS_JOKERS) return PITS_ACE + 3;
  if (wilds == PITS_BLACK_JOKER) return PITS_ACE + 2;
  int is_set_of_twos = pits_count(wilds) > 1 && !(wilds & PITS_JOKERS);
  return is_set_of_twos ? PITS_ACE + 2 : PITS_ACE + 1;
}

// Returns whether some natural cards all have the same suit.
static int pits_is_one_suit(PitsCards naturals) {
  for (int suit = 0; suit < 4; suit++) {
    if (!(naturals & ~(PITS_NATURAL_CLUBS << suit))) return 1;
  }
  return 0;
}

// Returns the meld that some cards make in a shape, under the round's house rules. They must fit the shape.
static inline PitsMove pits_meld(const PitsRound *round, PitsCards cards, int cards_per_rank, int ranks) {
  PitsCards naturals = cards & PITS_NATURALS;
  // Wilds stand as high as they can. So a run starts at its lowest natural card, unless it reaches the ace.
  int top_rank = naturals ? pits_lowest_rank(naturals) + ranks - 1 : (int)PITS_ACE;
  if (top_rank > PITS_ACE) top_rank = PITS_ACE;

  int height = !naturals && round->lone_wilds_high ? pits_lone_wilds_height(cards) : top_rank;
  int strength = 4 * height;
  if (naturals == cards) strength += 2;
  if (cards_per_rank == 1 && ranks > 1 && pits_is_one_suit(naturals)) {
    strength += round->suited_runs_outrank ? 1000 : 1;
  }
  PitsMove meld = {cards, cards_per_rank, ranks, top_rank, strength};
  return meld;
}

// ---- Listing the legal moves ----

// The list of moves that is being filled, and the shape of the melds that are being added to it.
typedef struct {
  const PitsRound *round;
  PitsCards hand;
  int cards_per_rank;
  int ranks;
  PitsMove *moves;
  int shape_start;  // The index of the first meld of this shape.
  int count;
} PitsList;

// Returns whether one meld is listed before another of the same shape.
static int pits_comes_before(const PitsMove *first, const PitsMove *second) {
  if (first->strength != second->strength) return first->strength < second->strength;
  // The lowest card that only one of them has decides.
  return (pits_lowest(first->cards ^ second->cards) & first->cards) != 0;
}

// Puts a meld in its place in the list, if it beats the top meld. With no top meld, that strength is 0.
static inline void pits_add_meld(PitsList *list, PitsCards cards) {
  PitsMove meld = pits_meld(list->round, cards, list->cards_per_rank, list->ranks);
  if (meld.strength <= list->round->top.strength) return;
  int index = list->count++;
  while (index > list->shape_start && pits_comes_before(&meld, &list->moves[index - 1])) {
    list->moves[index] = list->moves[index - 1];
    index--;
  }
  list->moves[index] = meld;
}

// Adds a meld for each way to add `needed` of the cards in `choices` to the cards in `chosen`.
static void pits_add_choices(PitsList *list, PitsCards chosen, PitsCards choices, int needed) {
  if (needed == 0) {
    pits_add_meld(list, chosen);
    return;
  }
  while (choices) {
    PitsCards card = pits_lowest(choices);
    choices ^= card;
    pits_add_choices(list, chosen | card, choices, needed - 1);
  }
}

// Returns the cards of the hand that are high enough to be part of a single or a set that beats the top meld.
static PitsCards pits_high_enough(const PitsList *list) {
  const PitsMove *top = &list->round->top;
  if (!top->cards) return list->hand;
  PitsCards same_rank = pits_cards_of_rank(top->top_rank);
  PitsCards too_low = pits_lowest(same_rank) - 1;
  int is_above_ace = list->round->lone_wilds_high && !(top->cards & PITS_NATURALS);
  if (is_above_ace || !(top->cards & PITS_WILDS)) too_low |= same_rank;
  return list->hand & ~too_low;
}

static void pits_add_singles(PitsList *list) {
  PitsCards cards = pits_high_enough(list);
  // Most turns come here. These natural cards all beat the top meld, and they are already in order.
  for (; cards & PITS_NATURALS; cards &= cards - 1) {
    list->moves[list->count++] = pits_meld(list->round, pits_lowest(cards), 1, 1);
  }
  for (; cards; cards &= cards - 1) pits_add_meld(list, pits_lowest(cards));
}

// Adds each set: its lowest card, with higher cards that have the same rank or are wild.
static void pits_add_sets(PitsList *list) {
  PitsCards cards = pits_high_enough(list);
  while (cards) {
    PitsCards lowest = pits_lowest(cards);
    cards ^= lowest;
    PitsCards partners = cards & PITS_WILDS;
    if (lowest & PITS_NATURALS) partners |= cards & pits_cards_of_rank(pits_lowest_rank(lowest));
    if (partners) pits_add_choices(list, lowest, partners, list->cards_per_rank - 1);
  }
}

// Returns the wilds of the hand that may stand in a run. A two may not stand in a run of single cards.
static PitsCards pits_wilds_for_runs(const PitsList *list) {
  return list->hand & (list->cards_per_rank == 1 ? PITS_JOKERS : PITS_WILDS);
}

// Adds each run that continues `chosen` with `ranks_left` more ranks, from `rank` upwards. Wilds fill the
// gaps at the end, and `spare_wilds` more gaps are possible. Ranks above the ace count as gaps, because the
// wilds that fill them extend the run downwards.
static void pits_continue_run(PitsList *list, PitsCards chosen, int rank, int ranks_left, int spare_wilds) {
  if (ranks_left == 0) {
    int gaps = list->cards_per_rank * list->ranks - pits_count(chosen);
    pits_add_choices(list, chosen, pits_wilds_for_runs(list), gaps);
    return;
  }
  PitsCards held = rank <= PITS_ACE ? list->hand & pits_cards_of_rank(rank) : 0;
  // Try every part of the cards held in this rank.
  for (PitsCards part = held; part; part = (part - 1) & held) {
    int gaps = list->cards_per_rank - pits_count(part);
    if (gaps >= 0 && gaps <= spare_wilds) {
      pits_continue_run(list, chosen | part, rank + 1, ranks_left - 1, spare_wilds - gaps);
    }
  }
  // Wilds may fill a whole rank, but not the first one.
  if (chosen && list->cards_per_rank <= spare_wilds) {
    pits_continue_run(list, chosen, rank + 1, ranks_left - 1, spare_wilds - list->cards_per_rank);
  }
}

// Adds each run, starting from each rank that the hand has.
static void pits_add_runs(PitsList *list) {
  int wild_count = pits_count(pits_wilds_for_runs(list));
  int naturals_needed = list->cards_per_rank * list->ranks - wild_count;
  PitsCards naturals = list->hand & PITS_NATURALS;
  while (naturals) {
    int rank = pits_lowest_rank(naturals);
    PitsCards in_reach = (PITS_CARD(4 * list->ranks) - 1) << 4 * (rank - PITS_LOWEST_RANK);
    if (pits_count(naturals & in_reach) >= naturals_needed) {
      pits_continue_run(list, 0, rank, list->ranks, wild_count);
    }
    naturals &= ~pits_cards_of_rank(rank);
  }
}

// Adds the legal melds of one shape. Returns whether there were any.
static inline int pits_add_shape(PitsList *list, int cards_per_rank, int ranks) {
  list->cards_per_rank = cards_per_rank;
  list->ranks = ranks;
  list->shape_start = list->count;
  if (ranks > 1) {
    pits_add_runs(list);
  } else if (cards_per_rank > 1) {
    pits_add_sets(list);
  } else {
    pits_add_singles(list);
  }
  return list->count > list->shape_start;
}

// Adds the melds of every shape: first by fewest cards, and then by fewest ranks.
static void pits_add_leads(PitsList *list) {
  // For each number of cards per rank, this is the length of the next run to try. It stops growing when
  // there is no such run, because there is then no longer one either.
  int next_length[PITS_MAX_HAND + 1];
  int largest_set = 0;
  int hand_size = pits_count(list->hand);
  for (int size = 1; size <= hand_size; size++) {
    if (size == largest_set + 1 && pits_add_shape(list, size, 1)) {
      largest_set = size;
      next_length[size] = PITS_SHORTEST_RUN;
    }
    for (int width = largest_set; width >= 1; width--) {
      int ranks = next_length[width];
      if (width * ranks == size && pits_add_shape(list, width, ranks)) next_length[width]++;
    }
  }
}

// Fills `moves` with the legal moves of `round->seat`, and returns how many there are. They are in the same
// order as the referee's, so a pass is last. `moves` needs room for PITS_MAX_MOVES.
// The round must not be over.
int pits_legal_moves(const PitsRound *round, PitsMove *moves) {
  PitsList list = {round, round->hands[round->seat], 0, 0, moves, 0, 0};
  if (!round->top.cards) {
    pits_add_leads(&list);
    return list.count;
  }
  pits_add_shape(&list, round->top.cards_per_rank, round->top.ranks);
  PitsMove pass = {0, 0, 0, 0, 0};
  moves[list.count] = pass;
  return list.count + 1;
}

// ---- Making a move ----

// Makes a move for `round->seat`, and gives the turn to the next seat. The move must be legal.
void pits_make_move(PitsRound *round, const PitsMove *move) {
  int seat = round->seat;
  if (move->cards) {
    round->hands[seat] &= ~move->cards;
    round->played |= move->cards;
    round->top = *move;
    round->top_seat = seat;
    if (!round->hands[seat]) round->out[round->out_count++] = seat;
  }
  // The trick ends when the turn reaches the seat that played the top meld, or passes it because it is out.
  do {
    seat = seat == PITS_SEATS - 1 ? 0 : seat + 1;
    if (seat == round->top_seat) {
      PitsMove no_meld = {0, 0, 0, 0, 0};
      round->top = no_meld;
    }
  } while (!round->hands[seat]);
  round->seat = seat;
}

// ---- Dealing the unseen cards ----

// Returns a random number from 0 to `limit` - 1. `random_state` may start as any number, such as your seed.
uint32_t pits_random_below(uint64_t *random_state, uint32_t limit) {
  // This is a linear congruential generator, with the constants of Knuth's MMIX. Its high bits are the best.
  *random_state = *random_state * 6364136223846793005u + 1442695040888963407u;
  return (uint32_t)((*random_state >> 32) * limit >> 32);
}

// Fills each hand up to its size, at random, with the cards that are not in a hand and not in `played`.
// So first put your own cards in your hand, and any cards that you know of in the other hands.
// Returns 1. If the sizes do not fit the cards, it changes nothing and returns 0.
int pits_deal_unseen(PitsRound *round, const int32_t hand_sizes[PITS_SEATS], uint64_t *random_state) {
  PitsCards seen = round->played;
  int missing[PITS_SEATS];
  int total_missing = 0;
  for (int seat = 0; seat < PITS_SEATS; seat++) {
    int held = pits_count(round->hands[seat]);
    if (hand_sizes[seat] < held || hand_sizes[seat] > PITS_MAX_HAND || (seen & round->hands[seat])) return 0;
    seen |= round->hands[seat];
    missing[seat] = hand_sizes[seat] - held;
    total_missing += missing[seat];
  }

  PitsCards unseen[PITS_CARDS];
  int count = 0;
  for (PitsCards cards = PITS_ALL_CARDS & ~seen; cards; cards &= cards - 1) {
    unseen[count++] = pits_lowest(cards);
  }
  if (count != total_missing) return 0;

  for (int seat = 0; seat < PITS_SEATS; seat++) {
    for (int dealt = 0; dealt < missing[seat]; dealt++) {
      uint32_t index = pits_random_below(random_state, (uint32_t)count);
      round->hands[seat] |= unseen[index];
      unseen[index] = unseen[--count];
    }
  }
  return 1;
}

#ifdef __cplusplus
}
#endif

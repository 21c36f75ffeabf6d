// Reading the referee's JSON lines, with no library. Include pits_rules.c before this file.
//
// A JSON value is a pointer to its first character in the line. This is not a general JSON reader: it
// expects a whole line as the referee writes it, with no spaces between values.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef const char *Json;

// Returns the next line of standard input, or NULL at its end. The line lasts until the next call.
static inline Json read_line(void) {
  static char line[1 << 20];  // The referee's lines are at most 256 KiB.
  if (!fgets(line, sizeof line, stdin)) return NULL;
  if (line[0] != '{' || !strchr(line, '\n')) {
    fprintf(stderr, "This is not a whole line from the referee: %.60s\n", line);
    exit(2);
  }
  return line;
}

// Returns the character after a value, or after a key.
static inline Json json_end(Json value) {
  for (int depth = 0; *value; value++) {
    if (*value == '"') {
      for (value++; *value != '"'; value++) {
        if (*value == '\\' && value[1]) value++;
        if (!*value) return value;
      }
    } else if (*value == '[' || *value == '{') {
      depth++;
    } else if (*value == ']' || *value == '}') {
      if (depth-- == 0) break;
    } else if (depth == 0 && (*value == ',' || *value == ':')) {
      break;
    }
  }
  return value;
}

// Returns whether a value is this string.
static inline int json_is(Json value, const char *text) {
  size_t length = strlen(text);
  return value[0] == '"' && !strncmp(value + 1, text, length) && value[length + 1] == '"';
}

static inline int json_is_null(Json value) { return value[0] == 'n'; }

// These two walk through an array. They return NULL when it has no more items.
static inline Json json_first(Json array) { return array[0] == '[' && array[1] != ']' ? array + 1 : NULL; }
static inline Json json_next(Json item) {
  Json end = json_end(item);
  return *end == ',' ? end + 1 : NULL;
}

// Returns the value of a key in an object. A key that is missing gives null.
static inline Json json_get(Json object, const char *key) {
  Json name = object[0] == '{' ? object + 1 : NULL;
  while (name && *json_end(name) == ':') {
    Json value = json_end(name) + 1;
    if (json_is(name, key)) return value;
    name = json_next(value);
  }
  return "null";
}

// Returns the whole number under a key. Null gives 0.
static inline int json_int(Json object, const char *key) { return atoi(json_get(object, key)); }

static inline PitsCards read_card(Json card) { return pits_card_named(card + 1); }

static inline PitsCards read_cards(Json array) {
  PitsCards cards = 0;
  for (Json card = json_first(array); card; card = json_next(card)) cards |= read_card(card);
  return cards;
}

// Reads an array with at most one number for each seat, and returns its length.
static inline int read_numbers(Json array, int32_t numbers[PITS_SEATS]) {
  int count = 0;
  for (Json item = json_first(array); item && count < PITS_SEATS; item = json_next(item)) {
    numbers[count++] = atoi(item);
  }
  return count;
}

// Reads a meld. A pass or null gives a move in which every field is 0.
static inline PitsMove read_move(Json move) {
  PitsMove read = {read_cards(json_get(move, "cards")), json_int(move, "cards_per_rank"),
                   json_int(move, "ranks"), json_int(move, "top_rank"), json_int(move, "strength")};
  return read;
}

// Returns an empty round with these house rules.
static inline PitsRound read_rules(Json rules) {
  PitsRound round;
  memset(&round, 0, sizeof round);
  round.suited_runs_outrank = json_is(json_get(rules, "suited_runs"), "outrank");
  round.lone_wilds_high = json_is(json_get(rules, "lone_wilds"), "high");
  return round;
}

// Reads what every seat can see, from a question's view or a vector's state.
static inline void read_table(Json view, PitsRound *round) {
  round->played = read_cards(json_get(view, "played"));
  round->top = read_move(json_get(view, "top"));
  round->top_seat = json_int(view, "top_seat");
  round->out_count = read_numbers(json_get(view, "out"), round->out);
}

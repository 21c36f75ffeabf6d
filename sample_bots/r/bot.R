# The strategy: give each legal move a cost, and choose the first move with the lowest cost.
# A card is a string, such as "9h" (the nine of hearts) or "RJ" (the red joker).
# R counts from 1, and the referee from 0.
invisible(compiler::enableJIT(0)) # compiling in the middle of a game would lose races in Spit

rank_of <- function(cards) substr(unlist(cards), 1, 1)
ladder <- c("A", 2:9, "T", "J", "Q", "K")

# In Pits, twos and jokers are wild, and worth more than an ace (14).
worth <- function(cards) match(rank_of(cards), c(3:9, "T", "J", "Q", "K", "A"), nomatch = 13) + 2

fits <- function(cards, top, rules) {
  gap <- abs(match(rank_of(cards), ladder) - match(rank_of(top), ladder))
  gap == 1 | (gap == 12 & rules$ace_wraps)
}

# Play many low cards at once, keep cards of one rank together, and save wild cards for the end.
pits_cost <- function(move, view, rules) {
  switch(move$type,
    pass = 30 - length(view$hand),
    choice = if (view$phase == "pick") -worth(move$card) else worth(move$card),
    meld = {
      kept <- setdiff(unlist(view$hand), unlist(move$cards))
      wilds <- sum(worth(move$cards) == 15)
      stranded <- sum(rank_of(kept) %in% rank_of(move$cards))
      if (length(kept) == 0) -100 else move$top_rank - 3 * length(move$cards) + 8 * wilds + 4 * stranded
    }
  )
}

# Play a card if you can. The best card is one that another of your cards can follow.
# Take cards from tall piles first. Slap the smaller centre pile.
spit_cost <- function(move, view, rules) {
  stocks <- view$mine$stocks
  switch(move$type,
    play = {
      followed <- any(fits(lapply(stocks, function(pile) pile$top), move$card, rules))
      (if (followed) -20 else -10) - stocks[[move$stock + 1]]$size
    },
    shift = -stocks[[move$stock + 1]]$size,
    slap = view$centres[[move$centre + 1]]$size,
    wait = 0
  )
}

input <- file("stdin", "r")
while (length(line <- readLines(input, n = 1)) > 0) {
  received <- jsonlite::parse_json(line)
  if (received$type == "game_start") {
    # Seed R's random choices, so that a game can be repeated. The whole seed is too large for set.seed.
    seed <- received$seed
    set.seed(seed %% .Machine$integer.max)
    rules <- received$rules
    cost <- if (received$game == "pits") pits_cost else spit_cost
    cat('{"ready": true}\n')
  } else if (received$type == "question") {
    costs <- vapply(received$legal, cost, 0, received$view, rules)
    cat(sprintf('{"question_id": %d, "move": %d}\n', received$question_id, which.min(costs) - 1L))
  } else if (received$type == "fault") {
    message(received$explanation)
  }
  flush(stdout())
}

# The strategy: give each legal move a cost, and choose the first move with the lowest cost.
# A card is a string, such as "9h" (the nine of hearts) or "RJ" (the red joker).
require "json"

$stdout.sync = true # flush each line

# In Pits, twos and jokers are wild, and worth more than an ace (14).
def worth(card)
  ("3456789TJQKA".index(card[0]) || 12) + 3
end

def fits?(card, top, rules)
  gap = ("A23456789TJQK".index(card[0]) - "A23456789TJQK".index(top[0])).abs
  gap == 1 || (gap == 12 && rules[:ace_wraps])
end

# Play many low cards at once, keep cards of one rank together, and save wild cards for the end.
def pits_cost(view, move)
  case move[:type]
  when "meld"
    cards = move[:cards]
    kept = view[:hand] - cards
    return -100 if kept.empty?

    wilds = cards.count { |card| worth(card) == 15 }
    stranded = kept.count { |card| cards.any? { |played| played[0] == card[0] } }
    move[:top_rank] - 3 * cards.size + 8 * wilds + 4 * stranded
  when "choice" then view[:phase] == "pick" ? -worth(move[:card]) : worth(move[:card])
  else 30 - view[:hand].size # pass
  end
end

# Play a card if you can. The best card is one that another of your cards can follow.
# Take cards from tall piles first. Slap the smaller centre pile.
def spit_cost(view, move, rules)
  stocks = view[:mine][:stocks]
  case move[:type]
  when "play"
    followed = stocks.any? { |pile| pile[:top] && fits?(pile[:top], move[:card], rules) }
    (followed ? -20 : -10) - stocks[move[:stock]][:size]
  when "shift" then -stocks[move[:stock]][:size]
  when "slap" then view[:centres][move[:centre]][:size]
  else 0 # wait
  end
end

start = nil
$stdin.each_line do |line|
  message = JSON.parse(line, symbolize_names: true)
  case message[:type]
  when "game_start"
    start = message
    # Use rand for all random choices, so that a game can be repeated.
    seed = start[:seed]
    srand(seed)
    puts({ ready: true }.to_json)
  when "question"
    view = message[:view]
    costs = message[:legal].map do |move|
      start[:game] == "pits" ? pits_cost(view, move) : spit_cost(view, move, start[:rules])
    end
    puts({ question_id: message[:question_id], move: costs.index(costs.min) }.to_json)
  when "fault" then warn message[:explanation]
  end
end

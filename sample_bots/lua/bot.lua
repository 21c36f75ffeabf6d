-- The strategy: give each legal move a cost, and choose the first move with the lowest cost.
-- A card is a string, such as "9h" (the nine of hearts) or "RJ" (the red joker).
-- Lua counts from 1, and the referee from 0.
local json = require("cjson")

local function rank(card) return card:sub(1, 1) end

-- In Pits, twos and jokers are wild, and worth more than an ace (14).
local function worth(card) return (("3456789TJQKA"):find(rank(card)) or 13) + 2 end

local function fits(card, top, rules)
  local gap = math.abs(("A23456789TJQK"):find(rank(card)) - ("A23456789TJQK"):find(rank(top)))
  return gap == 1 or (gap == 12 and rules.ace_wraps)
end

local cost = {}

-- Play many low cards at once, keep cards of one rank together, and save wild cards for the end.
function cost.pits(view, move)
  if move.type == "pass" then return 30 - #view.hand end
  if move.type == "choice" then return (view.phase == "pick" and -1 or 1) * worth(move.card) end
  if #move.cards == #view.hand then return -100 end
  local ranks, wilds, stranded = {}, 0, -#move.cards
  for _, card in ipairs(move.cards) do
    ranks[rank(card)] = true
    if worth(card) == 15 then wilds = wilds + 1 end
  end
  for _, card in ipairs(view.hand) do
    if ranks[rank(card)] then stranded = stranded + 1 end
  end
  return move.top_rank - 3 * #move.cards + 8 * wilds + 4 * stranded
end

-- Play a card if you can. The best card is one that another of your cards can follow.
-- Take cards from tall piles first. Slap the smaller centre pile.
function cost.spit(view, move, rules)
  if move.type == "wait" then return 0 end
  if move.type == "slap" then return view.centres[move.centre + 1].size end
  local height = view.mine.stocks[move.stock + 1].size
  if move.type == "shift" then return -height end
  for _, pile in ipairs(view.mine.stocks) do
    if pile.top ~= json.null and fits(pile.top, move.card, rules) then return -20 - height end
  end
  return -10 - height
end

local function say(reply)
  io.write(json.encode(reply), "\n")
  io.flush()
end

local start
for line in io.lines() do
  local message = json.decode(line)
  if message.type == "game_start" then
    start = message
    -- Use math.random for all random choices, so that a game can be repeated.
    local seed = math.floor(start.seed) -- cjson reads every number as a float
    math.randomseed(seed)
    say({ ready = true })
  elseif message.type == "question" then
    local best, least = nil, math.huge
    for place, move in ipairs(message.legal) do
      local own = cost[start.game](message.view, move, start.rules)
      if own < least then best, least = place - 1, own end
    end
    say({ question_id = message.question_id, move = best })
  elseif message.type == "fault" then
    io.stderr:write(message.explanation, "\n")
  end
end

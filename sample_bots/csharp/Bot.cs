// The strategy: give each legal move a cost, and choose the first move with the lowest cost.
// A card is a string, such as "9h" (the nine of hearts) or "RJ" (the red joker).
using System.Text.Json.Nodes;

JsonNode start = null;
while (Console.ReadLine() is string line) // Console.WriteLine flushes by itself
{
    var message = JsonNode.Parse(line);
    switch ((string)message["type"])
    {
        case "game_start":
            start = message;
            long seed = (long)start["seed"]; // it is too large for an int
            Dice.Random = new Random((int)(seed % int.MaxValue));
            WarmUp();
            Console.WriteLine("""{"ready": true}""");
            break;
        case "question":
            Console.WriteLine(Answer(message, (string)start["game"], start["rules"]));
            break;
        case "fault":
            Console.Error.WriteLine((string)message["explanation"]);
            break;
    }
}

static string Answer(JsonNode question, string game, JsonNode rules)
{
    var view = question["view"];
    var costs = question["legal"].AsArray()
        .Select(move => game == "pits" ? PitsCost(view, move) : SpitCost(view, move, rules)).ToList();
    return $$"""{"question_id": {{(int)question["question_id"]}}, "move": {{costs.IndexOf(costs.Min())}}}""";
}

// In Pits, twos and jokers are wild, and worth more than an ace (14).
static int Worth(string card) => Math.Min(15, 3 + "3456789TJQKA2BR".IndexOf(card[0]));

static bool Fits(string card, string top, JsonNode rules)
{
    int gap = Math.Abs("A23456789TJQK".IndexOf(card[0]) - "A23456789TJQK".IndexOf(top[0]));
    return gap == 1 || (gap == 12 && (bool)rules["ace_wraps"]);
}

// Play many low cards at once, keep cards of one rank together, and save wild cards for the end.
static int PitsCost(JsonNode view, JsonNode move)
{
    var hand = view["hand"].AsArray().GetValues<string>().ToList();
    if ((string)move["type"] == "pass") return 30 - hand.Count;
    if ((string)move["type"] == "choice") return ((string)view["phase"] == "pick" ? -1 : 1) * Worth((string)move["card"]);
    var cards = move["cards"].AsArray().GetValues<string>().ToList();
    if (cards.Count == hand.Count) return -100;
    int wilds = cards.Count(card => Worth(card) == 15);
    int stranded = hand.Except(cards).Count(card => cards.Any(played => played[0] == card[0]));
    return (int)move["top_rank"] - 3 * cards.Count + 8 * wilds + 4 * stranded;
}

// Play a card if you can. The best card is one that another of your cards can follow.
// Take cards from tall piles first. Slap the smaller centre pile.
static int SpitCost(JsonNode view, JsonNode move, JsonNode rules)
{
    var stocks = view["mine"]["stocks"].AsArray();
    bool Follows(JsonNode pile) => pile["top"] != null && Fits((string)pile["top"], (string)move["card"], rules);
    return (string)move["type"] switch
    {
        "play" => (stocks.Any(Follows) ? -20 : -10) - (int)stocks[(int)move["stock"]]["size"],
        "shift" => -(int)stocks[(int)move["stock"]]["size"],
        "slap" => (int)view["centres"][(int)move["centre"]]["size"],
        _ => 0, // wait
    };
}

// Code is compiled when it first runs, and that delay could lose a race in Spit.
// So run it now: this time is not counted as thinking, because the bot has not said "ready".
static void WarmUp() => Answer(JsonNode.Parse("""
    {"question_id": 0, "view": {"mine": {"stocks": [{"top": "Ac", "size": 1}]}},
     "legal": [{"type": "play", "card": "Kc", "stock": 0}]}
    """), "spit", JsonNode.Parse("""{"ace_wraps": true}"""));

static class Dice
{
    // Use Dice.Random for all random choices, so that a game can be repeated. Each game seeds it again.
    public static Random Random = new(0);
}

<?php
// The strategy: give each legal move a cost, and choose the first move with the lowest cost.
// A card is a string, such as "9h" (the nine of hearts) or "RJ" (the red joker).

// In Pits, twos and jokers are wild, and worth more than an ace (14).
function worth(string $card): int
{
    $at = strpos('3456789TJQKA', $card[0]);
    return $at === false ? 15 : $at + 3;
}

function fits(string $card, string $top, object $rules): bool
{
    $gap = abs(strpos('A23456789TJQK', $card[0]) - strpos('A23456789TJQK', $top[0]));
    return $gap === 1 || ($gap === 12 && $rules->ace_wraps);
}

// Play many low cards at once, keep cards of one rank together, and save wild cards for the end.
function pits_cost(object $view, object $move): int
{
    if ($move->type === 'pass') return 30 - count($view->hand);
    if ($move->type === 'choice') return ($view->phase === 'pick' ? -1 : 1) * worth($move->card);
    $kept = array_diff($view->hand, $move->cards);
    if (!$kept) return -100;
    $ranks = array_map(fn($card) => $card[0], $move->cards);
    $wilds = count(array_filter($move->cards, fn($card) => worth($card) === 15));
    $stranded = count(array_filter($kept, fn($card) => in_array($card[0], $ranks, true)));
    return $move->top_rank - 3 * count($move->cards) + 8 * $wilds + 4 * $stranded;
}

// Play a card if you can. The best card is one that another of your cards can follow.
// Take cards from tall piles first. Slap the smaller centre pile.
function spit_cost(object $view, object $move, object $rules): int
{
    $stocks = $view->mine->stocks;
    $follows = fn($pile) => $pile->top && fits($pile->top, $move->card, $rules);
    return match ($move->type) {
        'play' => (array_filter($stocks, $follows) ? -20 : -10) - $stocks[$move->stock]->size,
        'shift' => -$stocks[$move->stock]->size,
        'slap' => $view->centres[$move->centre]->size,
        'wait' => 0,
    };
}

// On the command line, PHP flushes each echo.
while (($line = fgets(STDIN)) !== false) {
    $message = json_decode($line);
    if ($message->type === 'game_start') {
        $start = $message;
        // Use mt_rand for all random choices, so that a game can be repeated. mt_srand takes only 32 bits.
        $seed = $start->seed;
        mt_srand($seed % 2147483647);
        echo json_encode(['ready' => true]) . "\n";
    } elseif ($message->type === 'question') {
        $cost = $start->game === 'pits' ? 'pits_cost' : 'spit_cost';
        $costs = array_map(fn($move) => $cost($message->view, $move, $start->rules), $message->legal);
        echo json_encode(['question_id' => $message->question_id, 'move' => array_search(min($costs), $costs)]) . "\n";
    } elseif ($message->type === 'fault') {
        fwrite(STDERR, "$message->explanation\n");
    }
}

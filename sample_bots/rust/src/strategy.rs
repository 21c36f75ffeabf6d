//! The strategy: give each legal move a cost, and choose the first move with the lowest cost.

use crate::pb::{GameStart, Move, PitsPhase, PitsView, Question, SpitRules, SpitView};
use crate::pb::{game_start::Rules, r#move::Kind, question::View};

/// Returns one of `question.legal`. `game` has your seat, your seed and the rules.
/// `game.seed` is too large for a `u32`. Keep it in a `u64`.
pub fn choose_move<'q>(game: &GameStart, question: &'q Question) -> Option<&'q Move> {
    question
        .legal
        .iter()
        .min_by_key(|legal| match (&game.rules, &question.view, &legal.kind) {
            (_, Some(View::Pits(view)), Some(kind)) => pits_cost(view, kind),
            (Some(Rules::Spit(rules)), Some(View::Spit(view)), Some(kind)) => {
                spit_cost(rules, view, kind)
            }
            _ => i32::MAX,
        })
}

/// Play many low cards at once, keep cards of one rank together, and save wild cards for the end.
fn pits_cost(view: &PitsView, kind: &Kind) -> i32 {
    match kind {
        Kind::Meld(meld) => {
            let cards = &meld.cards;
            if cards.len() == view.hand.len() {
                return -100;
            }
            let wilds = cards.iter().filter(|&&card| is_wild(card)).count();
            let kept = view.hand.iter().filter(|card| !cards.contains(card));
            let stranded = kept
                .filter(|&&card| cards.iter().any(|&played| rank(played) == rank(card)))
                .count();
            meld.top_rank as i32 - 3 * cards.len() as i32 + 8 * wilds as i32 + 4 * stranded as i32
        }
        Kind::Choice(choice) if view.phase() == PitsPhase::Pick => -worth(choice.card),
        Kind::Choice(choice) => worth(choice.card),
        _ => 30 - view.hand.len() as i32, // pass
    }
}

/// Play a card if you can. The best card is one that another of your cards can follow.
/// Take cards from tall piles first. Slap the smaller centre pile.
fn spit_cost(rules: &SpitRules, view: &SpitView, kind: &Kind) -> i32 {
    let stocks = &view.mine.as_ref().expect("a view has both rows").stocks;
    match kind {
        Kind::Play(play) => {
            let followed = stocks
                .iter()
                .any(|pile| pile.size > 0 && adjacent(rules, pile.top, play.card));
            (if followed { -20 } else { -10 }) - stocks[play.stock as usize].size as i32
        }
        Kind::Shift(shift) => -(stocks[shift.stock as usize].size as i32),
        Kind::Slap(slap) => view.centres[slap.centre as usize].size as i32,
        _ => 0, // wait
    }
}

fn rank(card: i32) -> i32 {
    card / 10
}

/// In Pits, twos and jokers are wild, and worth more than an ace (14).
fn is_wild(card: i32) -> bool {
    rank(card) == 2 || rank(card) > 14
}

fn worth(card: i32) -> i32 {
    if is_wild(card) { 15 } else { rank(card) }
}

fn adjacent(rules: &SpitRules, one: i32, other: i32) -> bool {
    let ace_low = |card| if rank(card) == 14 { 1 } else { rank(card) };
    let gap = ace_low(one).abs_diff(ace_low(other));
    gap == 1 || (gap == 12 && rules.ace_wraps)
}

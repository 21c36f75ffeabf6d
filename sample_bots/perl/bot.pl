# The strategy: give each legal move a cost, and choose the first move with the lowest cost.
# A card is a string, such as "9h" (the nine of hearts) or "RJ" (the red joker).
use strict;
use warnings;
use JSON::PP;
use List::Util qw(reduce);

$| = 1;    # flush each line
my $rules;

sub rank { substr $_[0], 0, 1 }

# In Pits, twos and jokers are wild, and worth more than an ace (14).
sub worth { my $at = index '3456789TJQKA', rank($_[0]); $at < 0 ? 15 : $at + 3 }

sub fits {
    my ($one, $other) = map { index 'A23456789TJQK', rank($_) } @_;
    abs($one - $other) == 1 || (abs($one - $other) == 12 && $rules->{ace_wraps});
}

# Play many low cards at once, keep cards of one rank together, and save wild cards for the end.
sub pits_cost {
    my ($view, $move) = @_;
    my @hand = @{ $view->{hand} };
    return 30 - @hand if $move->{type} eq 'pass';
    return ($view->{phase} eq 'pick' ? -1 : 1) * worth($move->{card}) if $move->{type} eq 'choice';
    my @cards = @{ $move->{cards} };
    return -100 if @cards == @hand;
    my %ranks    = map { rank($_) => 1 } @cards;
    my $wilds    = grep { worth($_) == 15 } @cards;
    my $stranded = (grep { $ranks{ rank($_) } } @hand) - @cards;
    $move->{top_rank} - 3 * @cards + 8 * $wilds + 4 * $stranded;
}

# Play a card if you can. The best card is one that another of your cards can follow.
# Take cards from tall piles first. Slap the smaller centre pile.
sub spit_cost {
    my ($view, $move) = @_;
    return 0 if $move->{type} eq 'wait';
    return $view->{centres}[ $move->{centre} ]{size} if $move->{type} eq 'slap';
    my @stocks = @{ $view->{mine}{stocks} };
    my $height = $stocks[ $move->{stock} ]{size};
    return -$height if $move->{type} eq 'shift';
    my $followed = grep { $_->{top} && fits($_->{top}, $move->{card}) } @stocks;
    ($followed ? -20 : -10) - $height;
}

my $cost;
while (my $line = <STDIN>) {
    my $message = decode_json $line;
    if ($message->{type} eq 'game_start') {
        ($rules, $cost) = ($message->{rules}, $message->{game} eq 'pits' ? \&pits_cost : \&spit_cost);
        # Use rand for all random choices, so that a game can be repeated.
        my $seed = $message->{seed};
        srand $seed;
        print qq({"ready": true}\n);
    } elsif ($message->{type} eq 'question') {
        my @costs = map { $cost->($message->{view}, $_) } @{ $message->{legal} };
        my $best  = reduce { $costs[$b] < $costs[$a] ? $b : $a } 0 .. $#costs;
        print qq({"question_id": $message->{question_id}, "move": $best}\n);
    } elsif ($message->{type} eq 'fault') {
        warn "$message->{explanation}\n";
    }
}

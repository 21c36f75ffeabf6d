#pragma once

#include "pitspit/v1/referee.pb.h"

namespace pb = pitspit::v1;

// Returns one of question.legal(). `game` has your seat, your seed and the rules.
// game.seed() is too large for an int. Keep it in a uint64_t, or give it to std::mt19937_64.
pb::Move ChooseMove(const pb::GameStart& game, const pb::Question& question);

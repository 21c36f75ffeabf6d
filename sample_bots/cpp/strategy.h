#pragma once

#include "pitspit/v1/referee.pb.h"

namespace pb = pitspit::v1;

// Returns one of question.legal(). `game` has your seat, your seed and the rules.
pb::Move ChooseMove(const pb::GameStart& game, const pb::Question& question);

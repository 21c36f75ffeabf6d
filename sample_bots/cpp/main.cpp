// The connection to the referee. The strategy is in strategy.cpp.

#include <grpcpp/grpcpp.h>

#include <cstdlib>
#include <iostream>

#include "pitspit/v1/referee.grpc.pb.h"
#include "strategy.h"

int main() {
  const char* address = std::getenv("PITSPIT_ADDRESS");
  const char* token = std::getenv("PITSPIT_TOKEN");
  if (address == nullptr || token == nullptr) {
    std::cerr << "PITSPIT_ADDRESS and PITSPIT_TOKEN are not set: start this bot with pitspit play.\n";
    return 1;
  }
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  const auto channel = grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments);
  const auto referee = pb::RefereeService::NewStub(channel);
  grpc::ClientContext context;
  const auto stream = referee->Play(&context);

  // A write fails only after the stream has ended. Finish() then says how it ended.
  pb::PlayRequest greeting;
  pb::Hello& hello = *greeting.mutable_hello();
  hello.set_protocol_version(1);
  hello.set_token(token);
  hello.add_games(pb::GAME_PITS);
  hello.add_games(pb::GAME_SPIT);
  stream->Write(greeting);

  pb::GameStart game;
  for (pb::PlayResponse message; stream->Read(&message);) {
    pb::PlayRequest reply;
    reply.set_game_id(message.game_id());
    if (message.has_game_start()) {
      game = message.game_start();
      reply.mutable_ready();
      stream->Write(reply);
    } else if (message.has_question()) {
      reply.mutable_answer()->set_question_id(message.question().question_id());
      *reply.mutable_answer()->mutable_move() = ChooseMove(game, message.question());
      stream->Write(reply);
    } else if (message.has_fault()) {
      std::cerr << "Fault: " << message.fault().explanation() << '\n';
    }
  }

  const grpc::Status status = stream->Finish();
  if (!status.ok()) std::cerr << "The stream failed: " << status.error_message() << '\n';
  return status.ok() ? 0 : 1;
}

// The connection to the referee. The strategy is in strategy.go.
package main

//go:generate go run ./generate

import (
	"context"
	"io"
	"log"
	"os"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"bot/pb"
)

func main() {
	address, token := os.Getenv("PITSPIT_ADDRESS"), os.Getenv("PITSPIT_TOKEN")
	if address == "" || token == "" {
		log.Fatal("PITSPIT_ADDRESS and PITSPIT_TOKEN are not set: start this bot with pitspit play.")
	}
	// io.EOF means that the referee ended the stream.
	if err := play(address, token); err != io.EOF {
		log.Fatalf("The stream failed: %v", err)
	}
}

func play(address, token string) error {
	plaintext := grpc.WithTransportCredentials(insecure.NewCredentials())
	connection, err := grpc.NewClient(address, plaintext, grpc.WithNoProxy())
	if err != nil {
		return err
	}
	defer connection.Close()
	stream, err := pb.NewRefereeServiceClient(connection).Play(context.Background())
	if err != nil {
		return err
	}

	games := []pb.Game{pb.Game_GAME_PITS, pb.Game_GAME_SPIT}
	hello := &pb.Hello{ProtocolVersion: 1, Token: token, Games: games}
	reply := &pb.PlayRequest{Kind: &pb.PlayRequest_Hello{Hello: hello}}
	var game *pb.GameStart
	for {
		if reply.Kind != nil {
			// Send returns io.EOF after the stream has ended. Recv then says how it ended.
			if err := stream.Send(reply); err != nil && err != io.EOF {
				return err
			}
		}
		message, err := stream.Recv()
		if err != nil {
			return err
		}
		reply = &pb.PlayRequest{GameId: message.GameId}
		switch kind := message.Kind.(type) {
		case *pb.PlayResponse_GameStart:
			game = kind.GameStart
			reply.Kind = &pb.PlayRequest_Ready{Ready: &pb.Ready{}}
		case *pb.PlayResponse_Question:
			answer := &pb.Answer{QuestionId: kind.Question.QuestionId, Move: chooseMove(game, kind.Question)}
			reply.Kind = &pb.PlayRequest_Answer{Answer: answer}
		case *pb.PlayResponse_Fault:
			log.Print("Fault: ", kind.Fault.Explanation)
		}
	}
}

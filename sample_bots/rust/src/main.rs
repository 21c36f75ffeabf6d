//! The connection to the referee. The strategy is in strategy.rs.

mod strategy;

pub mod pb {
    tonic::include_proto!("pitspit.v1");
}

use std::{env, error::Error};

use pb::{Answer, Game, GameStart, Hello, PlayRequest, Ready};
use pb::{play_request::Kind as Reply, play_response::Kind, referee_service_client};
use tokio::sync::mpsc;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::transport::Endpoint;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let (Ok(mut address), Ok(token)) = (env::var("PITSPIT_ADDRESS"), env::var("PITSPIT_TOKEN"))
    else {
        return Err(
            "PITSPIT_ADDRESS and PITSPIT_TOKEN are not set: start this bot with pitspit play."
                .into(),
        );
    };
    if !address.starts_with("unix:") {
        address.insert_str(0, "http://");
    }
    // tonic never uses a proxy.
    let channel = Endpoint::from_shared(address)?.connect().await?;
    let mut client = referee_service_client::RefereeServiceClient::new(channel);

    let (outbox, requests) = mpsc::unbounded_channel();
    let send = |game_id, kind| {
        outbox.send(PlayRequest {
            game_id,
            kind: Some(kind),
        })
    };
    // Queue the greeting first. play() waits for the referee, and the referee waits for the greeting.
    let hello = Hello {
        protocol_version: 1,
        token,
        games: vec![Game::Pits.into(), Game::Spit.into()],
    };
    send(0, Reply::Hello(hello))?;
    let mut stream = client
        .play(UnboundedReceiverStream::new(requests))
        .await?
        .into_inner();

    let mut game = GameStart::default();
    while let Some(message) = stream.message().await? {
        let reply = match message.kind {
            Some(Kind::GameStart(start)) => {
                game = start;
                Reply::Ready(Ready {})
            }
            Some(Kind::Question(question)) => Reply::Answer(Answer {
                question_id: question.question_id,
                r#move: strategy::choose_move(&game, &question).cloned(),
                ..Default::default()
            }),
            Some(Kind::Fault(fault)) => {
                eprintln!("Fault: {}", fault.explanation);
                continue;
            }
            _ => continue,
        };
        // This fails only after the stream has ended. The next read then says how it ended.
        let _ = send(message.game_id, reply);
    }
    Ok(())
}
